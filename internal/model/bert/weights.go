package bert

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"pinpoint/internal/model/kernel"
)

// Weights are a model made ready to run. Gob can store all but the large part,
// the quantised layers, which travel as one slice so that they can be mapped.
type Weights struct {
	Config
	Words, Places Tensor    // embeddings of tokens and of positions
	Types         []float32 // a row for each type of token
	Norms         []Norm    // of the embeddings, then two for each layer
	Scales        []float32 // of each dense layer, for attention in 16 bits; only projections have one
	Head          *Head     // nil unless the model gives one score
}

// A Norm is a layer norm.
type Norm struct{ Gain, Bias []float32 }

// A Head turns the first token's state into a score.
type Head struct {
	Pooler Dense
	Out    Dense
}

// A Dense is a layer in float32.
type Dense struct{ Weights, Bias []float32 }

// A reader reads tensors and keeps the first error.
type reader struct {
	file    io.ReaderAt
	tensors map[string]Tensor
	buffer  []byte
	err     error
}

func newReader(file *io.SectionReader) *reader {
	tensors, err := readHeader(file)
	return &reader{file: file, tensors: tensors, err: err}
}

func (r *reader) tensor(name string, shape ...int) Tensor {
	t, ok := r.tensors[name]
	if !ok {
		r.err = cmp.Or(r.err, fmt.Errorf("the tensor %s is missing", name))
	} else if err := t.check(shape...); err != nil {
		r.err = cmp.Or(r.err, fmt.Errorf("the tensor %s %w", name, err))
	}
	return t
}

func (r *reader) floats(name string, shape ...int) []float32 {
	t := r.tensor(name, shape...)
	if r.err != nil {
		return nil
	}
	values := make([]float32, int(t.Offsets[1]-t.Offsets[0])/t.valueSize())
	r.buffer = slices.Grow(r.buffer, 4*len(values))
	r.err = t.read(r.file, values, 0, r.buffer)
	if slices.ContainsFunc(values, func(x float32) bool { return !(math.Abs(float64(x)) < 1e15) }) {
		r.err = fmt.Errorf("%w: the tensor %s holds values that are not numbers", ErrDamaged, name)
	}
	return values
}

func (r *reader) norm(name string, width int) Norm {
	return Norm{r.floats(name+".LayerNorm.weight", width), r.floats(name+".LayerNorm.bias", width)}
}

func (r *reader) dense(name string, in, out int) Dense {
	return Dense{r.floats(name+".weight", out, in), r.floats(name+".bias", out)}
}

// The dense layers of one encoder layer, in the order in which they are stored.
const (
	query = iota
	key
	value
	attentionOut
	up
	down
	perLayer
)

// shape returns the name and size of the model's ith dense layer.
func (c Config) shape(i int) (name string, in, out int) {
	name = fmt.Sprintf("encoder.layer.%d.%s", i/perLayer, [perLayer]string{
		"attention.self.query", "attention.self.key", "attention.self.value",
		"attention.output.dense", "intermediate.dense", "output.dense",
	}[i%perLayer])
	switch i % perLayer {
	case up:
		return name, c.Width, c.Inner
	case down:
		return name, c.Inner, c.Width
	}
	return name, c.Width, c.Width
}

// Prepare reads a safetensors file and quantises its layers.
func Prepare(c Config, file *io.SectionReader) (w *Weights, layers []byte, err error) {
	r := newReader(file)
	w = &Weights{
		Config: c,
		Words:  r.tensor("embeddings.word_embeddings.weight", -1, c.Width),
		Places: r.tensor("embeddings.position_embeddings.weight", c.Positions, c.Width),
		Types:  r.floats("embeddings.token_type_embeddings.weight", -1, c.Width),
		Norms:  []Norm{r.norm("embeddings", c.Width)},
	}
	for i := 0; i < c.Layers && r.err == nil; i++ {
		name := fmt.Sprint("encoder.layer.", i)
		w.Norms = append(w.Norms, r.norm(name+".attention.output", c.Width), r.norm(name+".output", c.Width))
	}
	for _, names := range [][2]string{{"pooler.dense", "classifier"}, {"classifier.dense", "classifier.out_proj"}} {
		if slices.Equal(r.tensors[names[1]+".bias"].Shape, []int{1}) {
			w.Head = &Head{r.dense(names[0], c.Width, c.Width), r.dense(names[1], c.Width, 1)}
		}
	}
	for i := 0; i < c.Layers*perLayer && r.err == nil; i++ {
		if d := r.dense(c.shape(i)); r.err == nil {
			w.Scales = append(w.Scales, 0)
			if i%perLayer <= value {
				w.Scales[i] = narrowScale(d, w.Norms[i/perLayer*2], c.Width/c.Heads)
			}
			layers = append(layers, kernel.Pack(d.Weights, d.Bias).Data...)
		}
	}
	return w, layers, r.err
}

// New returns the encoder of what Prepare made from file, which must stay open.
func New(w *Weights, layers []byte, file io.ReaderAt) (*Encoder, error) {
	e := &Encoder{Weights: w, file: file, pairs: kernel.HasPairs()}
	for i := range w.Layers * perLayer {
		_, in, out := w.shape(i)
		size := kernel.MatrixSize(in, out)
		if size > len(layers) {
			return nil, errors.New("the prepared layers are cut short")
		}
		e.dense = append(e.dense, kernel.Matrix{In: in, Out: out, Data: layers[:size]})
		layers = layers[size:]
	}
	return e, nil
}

// NewFloat returns an encoder that works in float32 throughout: the reference for the quantised one.
func NewFloat(w *Weights, file *io.SectionReader) (*Encoder, error) {
	e, r := &Encoder{Weights: w, file: file}, newReader(file)
	for i := range w.Layers * perLayer {
		d := r.dense(w.shape(i))
		if r.err != nil {
			return nil, r.err
		}
		out := len(d.Bias)
		in, columns := len(d.Weights)/out, make([]float32, len(d.Weights))
		transpose(columns, out, d.Weights, in, out)
		e.dense = append(e.dense, floatLayer{columns, d.Bias})
	}
	return e, nil
}

// A floatLayer has a row of weights for each input.
type floatLayer Dense

func (f floatLayer) Apply(out, in []float32, _ []byte) {
	cols := len(f.Bias)
	depth := len(f.Weights) / cols
	kernel.MatMul(out, cols, in, depth, f.Weights, cols, len(in)/depth, cols, depth)
	for row := range slices.Chunk(out[:len(in)/depth*cols], cols) {
		add(row, f.Bias)
	}
}

// Score applies the head to the first token's state.
func (h *Head) Score(state []float32) float32 {
	score := h.Out.Bias[0]
	for i, sum := range h.Pooler.Bias {
		for j, w := range h.Pooler.Weights[i*len(state):][:len(state)] {
			sum += w * state[j]
		}
		score += h.Out.Weights[i] * float32(math.Tanh(float64(sum)))
	}
	return score
}
