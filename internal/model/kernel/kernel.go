// Package kernel holds the innermost loops of the encoder and the vector index,
// in plain Go and in the vector instructions of amd64 and arm64.
//
// The functions here check sizes, then call the best set of kernels that the
// processor has and that agrees with the plain Go set.
package kernel

import (
	"math"
	"sync"
)

//go:generate go run -C gen . -out ../x86_amd64.s -stubs ../x86_amd64.go -pkg kernel

// Step divides every width that the kernels work on.
const Step = 32

// A set is one implementation of all kernels. The plain one documents them.
type set struct {
	name     string
	product  func(out []float32, stride int, a, w []byte, rows, panels, blocks, block int)
	quantise func(dst []byte, src []float32, block int, length float32)
	matMul   func(c []float32, cStride int, a []float32, aStride int, b []float32, bStride, rows, cols, depth int)
	softmax  func(x []float32, scale float32)
	gelu     func(x []float32)
	addNorm  func(x, y, gain, bias []float32, epsilon float32)
	scan     func(scores []int32, query, rows []int8, stride int)

	// Only where 16-bit products are faster than those of floats.
	narrow      func(dst, src []float32, scale float32)
	matMulPairs func(c []float32, cStride int, a []float32, aStride int, b []float32, bStride, rows, cols, depth int, scale float32)
}

var best = sync.OnceValue(func() *set {
	for _, s := range available() {
		if s.check(7, 2, Step) == nil {
			return &s
		}
	}
	s := plain
	s.narrow = nil
	return &s
})

// Name says which instructions are in use.
func Name() string { return best().name }

// Pad rounds n up to a multiple of Step.
func Pad(n int) int { return (n + Step - 1) / Step * Step }

// MatMul sets c (rows x cols) to a (rows x depth) times b (depth x cols). The
// rows of b and c must have room for Pad(cols), which may be used.
func MatMul(c []float32, cStride int, a []float32, aStride int, b []float32, bStride, rows, cols, depth int) {
	_, _, _ = c[(rows-1)*cStride+Pad(cols)-1], a[(rows-1)*aStride+depth-1], b[(depth-1)*bStride+Pad(cols)-1]
	best().matMul(c, cStride, a, aStride, b, bStride, rows, cols, depth)
}

// HasPairs reports whether Narrow and MatMulPairs may be used.
func HasPairs() bool { return best().narrow != nil }

// Narrow rounds src times scale to 16 bits, and keeps each pair in the bits of
// one float of dst, which may be src. 16 must divide len(src).
func Narrow(dst, src []float32, scale float32) {
	best().narrow(dst[:len(src)/2], src[:(len(src)+15)&^15:len(src)], scale)
}

// MatMulPairs is MatMul times scale, where an element of a or b is a pair from
// Narrow, and two pairs multiply as vectors do. Sums must fit 32 bits.
func MatMulPairs(c []float32, cStride int, a []float32, aStride int, b []float32, bStride, rows, cols, depth int, scale float32) {
	_, _, _ = c[(rows-1)*cStride+Pad(cols)-1], a[(rows-1)*aStride+depth-1], b[(depth-1)*bStride+Pad(cols)-1]
	best().matMulPairs(c, cStride, a, aStride, b, bStride, rows, cols, depth, scale)
}

// Softmax replaces x by the softmax of scale times x. It uses x's capacity up to Pad(len(x)).
func Softmax(x []float32, scale float32) {
	padded := x[:(len(x)+15)&^15]
	for i := len(x); i < len(padded); i++ {
		padded[i] = -1e30
	}
	best().softmax(padded, scale*math.Log2E)
}

// GELU applies the exact GELU, to within 1e-5. Step must divide len(x).
func GELU(x []float32) { best().gelu(x[:Pad(len(x)):len(x)]) }

// AddNorm replaces each row of x by the layer norm of its sum with that row of
// y. A row is as long as gain, which Step must divide.
func AddNorm(x, y, gain, bias []float32, epsilon float32) {
	addNorm, n := best().addNorm, Pad(len(gain))
	for i := 0; i < len(x); i += n {
		addNorm(x[i:i+n], y[i:i+n], gain[:n], bias[:n], epsilon)
	}
}

// Scan sets scores[i] to the dot product of query and row i of rows, which lie
// one after another. Values must be within ±127.
func Scan(scores []int32, query, rows []int8) {
	width := len(query)
	whole := width / Step * Step
	const batch = 4096 // assembly cannot be preempted
	for ; len(scores) > 0; scores, rows = scores[min(batch, len(scores)):], rows[min(batch, len(scores))*width:] {
		part := scores[:min(batch, len(scores))]
		if whole == 0 {
			clear(part)
		} else {
			best().scan(part, query[:whole], rows[:len(part)*width], width)
		}
		for i := 0; whole < width && i < len(part); i++ {
			part[i] += dot(query[whole:], rows[i*width+whole:])
		}
	}
}
