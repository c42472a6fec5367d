package kernel

// Products in 8 bits.
//
// Without VNNI, x86 multiplies bytes into 16-bit sums (VPMADDUBSW), and widening
// each result to 32 bits takes a second multiplication, which halves the speed.
// We widen only once per block of up to maxBlock inputs. The two 16-bit lanes of
// an output take the inputs 0, 1, 4, 5... and 2, 3, 6, 7... By Cauchy-Schwarz a
// lane's sum is at most the length of its inputs times the length of its
// weights, so each block of either is scaled to keep both lengths within
// maxLength, and no input can make a sum overflow. Inputs are stored plus 128,
// as the instruction wants one side unsigned; partial sums may then wrap, which
// does no harm. The instruction itself saturates, so two neighbouring weights
// never add up to more than 128 in magnitude.
//
// A quantised row is, for each block, its bytes and then a float32 scale.
// A matrix is a run of panels of 16 outputs. A panel is 16 biases and then, for
// each block: 16 x 2 int16, the negated sums of each lane's weights; 16 scales;
// and for every 4 inputs, 16 x 4 weights. All processors share this layout.

import (
	"encoding/binary"
	"math"
)

const (
	maxLength  = 181 // its square fits an int16
	maxBlock   = 192 // longer blocks are coarser, and only a little faster
	groupBytes = 64 << 10
	panel      = 16
	blockHead  = 2 * 4 * panel
)

// A Matrix is a dense layer in 8 bits.
type Matrix struct {
	In, Out int    // multiples of Step
	Data    []byte // of MatrixSize, best aligned to 64 bytes
}

func blockSize(in int) int {
	block := maxBlock
	for in%block != 0 {
		block -= Step
	}
	return block
}

func panelSize(blocks, block int) int { return 4*panel + blocks*(blockHead+panel*block) }

// MatrixSize returns the length of a Matrix's Data.
func MatrixSize(in, out int) int {
	block := blockSize(in)
	return out / panel * panelSize(in/block, block)
}

// Pack quantises a layer whose weights are a row for each output.
func Pack(weights, bias []float32) Matrix {
	in := len(weights) / len(bias)
	return Matrix{in, len(bias), pack(weights, bias, blockSize(in))}
}

func pack(weights, bias []float32, block int) []byte {
	in := len(weights) / len(bias)
	size := panelSize(in/block, block)
	data := make([]byte, len(bias)/panel*size)
	q := make([]int8, block)
	for o := range bias {
		p, col := data[o/panel*size:], 4*(o%panel)
		putFloat(p[col:], bias[o])
		p = p[4*panel:]
		for k := 0; k < in; k, p = k+block, p[blockHead+panel*block:] {
			putFloat(p[4*panel+col:], roundWeights(q, weights[o*in+k:][:block]))
			var sums [2]int16
			for i, w := range q {
				p[blockHead+i/4*4*panel+col+i%4] = byte(w)
				sums[i/2%2] -= int16(w)
			}
			binary.LittleEndian.PutUint16(p[col:], uint16(sums[0]))
			binary.LittleEndian.PutUint16(p[col+2:], uint16(sums[1]))
		}
	}
	return data
}

// roundWeights fills q as finely as the limits allow and returns the scale.
func roundWeights(q []int8, w []float32) float32 {
	var pair float64
	var squares [2]float64
	for i := 0; i < len(w); i += 2 {
		a, b := float64(w[i]), float64(w[i+1])
		if sum := math.Abs(a) + math.Abs(b); sum > pair {
			pair = sum
		}
		squares[i/2%2] += a*a + b*b
	}
	// Rounding adds at most 1 to a pair, and is checked for the lengths.
	for scale := max(pair/127, math.Sqrt(max(squares[0], squares[1]))/(maxLength-1), 1e-30); ; scale *= 1.005 {
		var rounded [2]int
		inverse := 1 / scale
		for i, x := range w {
			q[i] = int8(math.RoundToEven(float64(x) * inverse))
			rounded[i/2%2] += int(q[i]) * int(q[i])
		}
		if max(rounded[0], rounded[1]) <= maxLength*maxLength || math.IsNaN(scale) {
			return float32(scale)
		}
	}
}

// inputLength is the length to which a block's lane is scaled: rounding moves each value by a half at most.
func inputLength(block int) float32 {
	return maxLength - float32(math.Sqrt(float64(block/2)))/2
}

// ScratchSize returns the room that Apply needs for inputs of n values in all.
func ScratchSize(n int) int { return n + n/Step*4 }

// Apply sets the rows of out to the layer's outputs for the rows of in.
func (m Matrix) Apply(out, in []float32, scratch []byte) {
	s, rows, block := best(), len(in)/m.In, blockSize(m.In)
	blocks := m.In / block
	size := panelSize(blocks, block)
	scratch, out = scratch[:rows*blocks*(block+4)], out[:rows*m.Out]
	s.quantise(scratch, in[:rows*m.In], block, inputLength(block))
	// All rows pass over a few panels while those are in the cache.
	group := max(2, groupBytes/size&^1)
	for p := 0; p < m.Out/panel; p += group {
		n := min(group, m.Out/panel-p)
		s.product(out[p*panel:], m.Out, scratch, m.Data[p*size:(p+n)*size], rows, n, blocks, block)
	}
}

func putFloat(b []byte, x float32) { binary.LittleEndian.PutUint32(b, math.Float32bits(x)) }
func getFloat(b []byte) float32    { return math.Float32frombits(binary.LittleEndian.Uint32(b)) }
