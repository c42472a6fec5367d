package bert

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// ErrDamaged says that a fresh copy of the weights might do.
var ErrDamaged = errors.New("the file is damaged")

// A Tensor is a place in a safetensors file. Values are read when they are
// needed, which keeps the large table of words out of memory.
type Tensor struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

// readHeader returns the tensors by name, without the prefix that a classifier's have.
func readHeader(file *io.SectionReader) (map[string]Tensor, error) {
	var size int64
	var header map[string]Tensor
	if binary.Read(io.NewSectionReader(file, 0, 8), binary.LittleEndian, &size) != nil || size <= 0 || size > min(file.Size(), 8<<20) ||
		json.NewDecoder(io.NewSectionReader(file, 8, size)).Decode(&header) != nil {
		return nil, fmt.Errorf("%w: it is not a safetensors file", ErrDamaged)
	}
	tensors := map[string]Tensor{}
	for name, t := range header {
		if t.Offsets[0] < 0 || t.Offsets[1] > file.Size()-8-size {
			return nil, fmt.Errorf("%w: it is cut short", ErrDamaged)
		}
		t.Offsets[0] += 8 + size
		t.Offsets[1] += 8 + size
		name = strings.TrimPrefix(strings.TrimPrefix(name, "bert."), "roberta.")
		tensors[strings.NewReplacer("Norm.gamma", "Norm.weight", "Norm.beta", "Norm.bias").Replace(name)] = t
	}
	return tensors, nil
}

func (t Tensor) valueSize() int {
	if t.Type == "F32" {
		return 4
	}
	return 2
}

// check takes -1 for a dimension that may have any size.
func (t Tensor) check(shape ...int) error {
	if !slices.Contains([]string{"F32", "F16", "BF16"}, t.Type) {
		return fmt.Errorf("has the unsupported type %s", t.Type)
	}
	size := float64(t.valueSize()) // cannot overflow
	for _, n := range t.Shape {
		size *= float64(n)
	}
	if !slices.EqualFunc(t.Shape, shape, func(got, want int) bool { return got == want || want < 0 && got > 0 }) ||
		size != float64(t.Offsets[1]-t.Offsets[0]) {
		return fmt.Errorf("has the shape %v, not %v", t.Shape, shape)
	}
	return nil
}

// read fills out with the values from first on. The buffer needs 4 bytes for each.
func (t Tensor) read(file io.ReaderAt, out []float32, first int, buffer []byte) error {
	buffer = buffer[:len(out)*t.valueSize()]
	if _, err := file.ReadAt(buffer, t.Offsets[0]+int64(first*t.valueSize())); err != nil {
		return fmt.Errorf("read the model's weights: %w", err)
	}
	switch t.Type {
	case "F32":
		for i := range out {
			out[i] = math.Float32frombits(binary.LittleEndian.Uint32(buffer[4*i:]))
		}
	case "BF16":
		for i := range out {
			out[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(buffer[2*i:])) << 16)
		}
	default:
		for i := range out {
			h := uint32(binary.LittleEndian.Uint16(buffer[2*i:]))
			out[i] = math.Float32frombits(h&0x8000<<16|h&0x7fff<<13) * 0x1p112 // moves the exponent's bias
		}
	}
	return nil
}
