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
}

var best = sync.OnceValue(func() *set {
	for _, s := range available() {
		if s.check(7, 2, Step) == nil {
			return &s
		}
	}
	return &plain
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
