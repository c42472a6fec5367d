// Package bert runs a BERT or RoBERTa encoder on one text at a time, so nothing is padded.
//
// Tokens meet only in attention, through their keys and values. So the work is
// cut into stages that each end with the next layer's keys and values, and
// within a stage any strip of tokens can be done alone: strips keep the data in
// the cache, and let several cores share one text.
package bert

import (
	"cmp"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"pinpoint/internal/model/kernel"
)

// strip is the most tokens that are worked on together.
const strip = 96

// A layer is a dense layer, quantised or not.
type layer interface {
	Apply(out, in []float32, scratch []byte)
}

// An Encoder is safe for concurrent use.
type Encoder struct {
	*Weights
	file          io.ReaderAt
	dense         []layer
	pairs         bool // attention works in 16 bits
	passes, desks sync.Pool
}

// An Input is a text and how to run it.
type Input struct {
	IDs    []int32 // at least one, and within the window and the vocabulary
	Second int     // where tokens of type 1 begin
	Mean   bool    // return the mean of all tokens' states, not the first token's
	Cores  int     // how many may share the work; 0 means 1
	// Pause, if set, is called between strips, about once a millisecond. Its error ends the run.
	Pause func() error
}

// A pass is the state of one text.
type pass struct {
	Input
	x, queries []float32 // a row for each token
	// Keys have a row for each unit, and values a block of rows for each head.
	// Layers take turns between two of each, as a stage reads one and writes the next.
	keys, values [2][]float32
	stride       int // the room for tokens in keys, values and scores
}

// A desk is the scratch space of one core.
type desk struct {
	a, b, inner, scores, shares []float32
	bytes                       []byte
}

// Run returns the pooled state of a text.
func (e *Encoder) Run(in Input) ([]float32, error) {
	p, _ := e.passes.Get().(*pass)
	if p == nil {
		p = new(pass)
	}
	defer e.passes.Put(p)
	n := len(in.IDs)
	p.Input, p.stride = in, kernel.Pad(n)+16 // not a power of two, which would crowd the cache's sets
	packed := e.Width / e.packing()
	p.x, p.queries = resize(p.x, n*e.Width), resize(p.queries, n*packed)
	for i := range 2 {
		p.keys[i], p.values[i] = resize(p.keys[i], packed*p.stride), resize(p.values[i], packed*p.stride)
	}
	if err := e.schedule(p); err != nil {
		return nil, err
	}
	pooled := slices.Clone(p.x[:e.Width])
	if in.Mean {
		for row := range slices.Chunk(p.x[e.Width:], e.Width) {
			add(pooled, row)
		}
		for i := range pooled {
			pooled[i] /= float32(n)
		}
	}
	return pooled, nil
}

// schedule runs all strips of all stages. Cores claim them in order, so a helper
// that starts late, or never, holds up nobody.
func (e *Encoder) schedule(p *pass) error {
	const tile = 6 // the kernels' best height
	n := len(p.IDs)
	cores := max(1, min(p.Cores, (n+tile-1)/tile))
	strips := cores * ((n + cores*strip - 1) / (cores * strip))
	size := (n + strips - 1) / strips
	if size += size % 2; cores == 1 { // even, since values are kept in pairs of tokens
		size = (size + tile - 1) / tile * tile
	}
	strips = (n + size - 1) / size
	tasks := int64(strips * (e.Layers + 1))

	var next, done atomic.Int64
	var failure atomic.Pointer[error]
	await := func(count int64) {
		for spins := 1; done.Load() < count; spins++ { // waits are too short to sleep through
			if spins%4096 == 0 {
				runtime.Gosched()
			}
		}
	}
	work := func() {
		d := e.desk()
		defer e.desks.Put(d)
		for task := next.Add(1) - 1; task < tasks; task = next.Add(1) - 1 {
			stage, from := int(task)/strips, int(task)%strips*size
			await(int64(stage * strips))
			if failure.Load() == nil {
				if err := e.stage(p, d, stage, from, min(from+size, n)); err != nil {
					failure.Store(&err)
				}
			}
			done.Add(1)
		}
	}
	for range cores - 1 {
		go work()
	}
	work()
	await(tasks)
	return *cmp.Or(failure.Load(), new(error))
}

func (e *Encoder) desk() *desk {
	if d, ok := e.desks.Get().(*desk); ok {
		return d
	}
	return &desk{
		a: resize(nil, strip*e.Width), b: resize(nil, strip*e.Width), inner: resize(nil, strip*e.Inner),
		bytes: make([]byte, kernel.ScratchSize(strip*max(e.Width, e.Inner))),
	}
}

// stage finishes the layer before it, or embeds, and begins its own layer.
func (e *Encoder) stage(p *pass, d *desk, stage, from, to int) error {
	if p.Pause != nil {
		if err := p.Pause(); err != nil {
			return err
		}
	}
	// Of the last layer, often only the first token is wanted.
	wanted := func(layer int) int {
		if layer == e.Layers-1 && !p.Mean {
			return min(to, 1)
		}
		return to
	}
	if stage == 0 {
		if err := e.embed(p, d, from, to); err != nil {
			return err
		}
	} else if end := wanted(stage - 1); from < end {
		e.attend(p, d, stage-1, from, end)
		e.feedForward(d, stage-1, p.x[from*e.Width:end*e.Width])
	}
	if stage < e.Layers {
		e.keepKeysAndValues(p, d, stage, from, to)
		if end := wanted(stage); from < end {
			copy(p.queries[from*e.Width/e.packing():], e.project(d, stage*perLayer+query, p.x[from*e.Width:end*e.Width]))
		}
	}
	return nil
}

func (e *Encoder) embed(p *pass, d *desk, from, to int) error {
	w := e.Width
	x := p.x[from*w : to*w]
	d.bytes = slices.Grow(d.bytes[:0], 4*len(x))
	for i := from; i < to; i++ {
		row := p.x[i*w:][:w]
		if err := e.Words.read(e.file, row, int(p.IDs[i])*w, d.bytes); err != nil {
			return err
		}
		if i >= p.Second && len(e.Types) > w {
			add(row, e.Types[w:])
		} else {
			add(row, e.Types)
		}
	}
	if err := e.Places.read(e.file, d.a[:len(x)], (e.firstPosition()+from)*w, d.bytes); err != nil {
		return err
	}
	e.addNorm(x, d.a, 0)
	return nil
}

// feedForward does the rest of a layer, from the result of attention.
func (e *Encoder) feedForward(d *desk, layer int, x []float32) {
	dense, inner := e.dense[layer*perLayer:], d.inner[:len(x)/e.Width*e.Inner]
	dense[attentionOut].Apply(d.b, d.a[:len(x)], d.bytes)
	e.addNorm(x, d.b, 2*layer+1)
	dense[up].Apply(inner, x, d.bytes)
	kernel.GELU(inner)
	dense[down].Apply(d.b, inner, d.bytes)
	e.addNorm(x, d.b, 2*layer+2)
}

func (e *Encoder) addNorm(x, y []float32, norm int) {
	kernel.AddNorm(x, y, e.Norms[norm].Gain, e.Norms[norm].Bias, e.Epsilon)
}

func resize(x []float32, n int) []float32 {
	if n > cap(x) {
		return make([]float32, n, n+n/4)
	}
	return x[:n]
}

func add(x, y []float32) {
	for i, v := range y[:len(x)] {
		x[i] += v
	}
}
