package bert

import (
	"bytes"
	"slices"
	"testing"
)

// The default models cover the other two types.
func TestHalfPrecisionIsRead(t *testing.T) {
	file := bytes.NewReader([]byte{0xff, 0xff, 0x00, 0x3c, 0x00, 0xc1, 0x01, 0x00, 0xff, 0x7b, 0x00, 0x00})
	got, want := make([]float32, 5), []float32{1, -2.5, 0x1p-24, 65504, 0}
	if err := (Tensor{Type: "F16"}).read(file, got, 1, make([]byte, 20)); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
