package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// check compares each kernel with the plain one on random inputs of the given
// size. It guards against a kernel that an emulator or a processor runs wrongly.
func (s *set) check(rows, blocks, block int) error {
	const cols = 2 * Step
	in := blocks * block
	random := rand.New(rand.NewPCG(uint64(rows), uint64(in)))
	floats := func(n int) []float32 {
		x := make([]float32, n)
		for i := range x {
			x[i] = float32(random.NormFloat64()) * 2
		}
		return x
	}
	x, y, weights, bias := floats(rows*in), floats(in), floats(cols*in), floats(cols)
	packed, quantised := pack(weights, bias, block), make([]byte, rows*blocks*(block+4))
	plain.quantise(quantised, x, block, inputLength(block))

	for _, c := range []struct {
		name      string
		tolerance float64
		run       func(s *set, out []float32)
	}{
		{"product", 1e-3, func(s *set, out []float32) {
			s.product(out, cols+1, quantised, packed, rows, cols/panel, blocks, block)
		}},
		{"quantise", 1, func(s *set, out []float32) { // a tie may round either way
			q := make([]byte, len(quantised))
			s.quantise(q, x, block, inputLength(block))
			for b := range rows * blocks {
				for i, v := range q[b*(block+4):][:block] {
					out[b*block+i] = float32(v)
				}
				out[len(x)+b] = getFloat(q[b*(block+4)+block:]) * 1e5
			}
		}},
		{"matMul", 1e-3, func(s *set, out []float32) { s.matMul(out, cols+1, x, in, weights, cols, rows, cols, in-1) }},
		{"narrow and matMulPairs", 0, func(s *set, out []float32) {
			if s.narrow == nil {
				s = &plain
			}
			a, b := make([]float32, len(x)/2), make([]float32, len(weights)/2)
			s.narrow(a, x, 5000) // some saturate
			s.narrow(b, weights, 20)
			s.matMulPairs(out, cols+1, a, in/2, b, cols, rows, cols, in/2-1, 0.25)
		}},
		{"softmax", 1e-5, func(s *set, out []float32) { s.softmax(out[:copy(out, x[16:])], 3) }},
		{"gelu", 1e-5, func(s *set, out []float32) { s.gelu(out[:copy(out, x)]) }},
		{"addNorm", 1e-4, func(s *set, out []float32) { s.addNorm(out[:copy(out, x[:in])], y, weights[:in], weights[in:], 0.1) }},
		{"scan", 0, func(s *set, out []float32) {
			values, scores := make([]int8, len(weights)), make([]int32, rows)
			for i := range (rows + 1) * (in + 1) {
				values[i] = int8(max(-127, min(127, weights[i]*60)))
			}
			s.scan(scores, values[:in], values[in:], in+1)
			for i, score := range scores {
				out[i] = float32(score)
			}
		}},
	} {
		got := slices.Repeat([]float32{7}, rows*(2*in+cols))
		want := slices.Clone(got)
		c.run(s, got)
		c.run(&plain, want)
		for i := range got {
			if !(math.Abs(float64(got[i]-want[i])) <= c.tolerance) {
				return fmt.Errorf("%s %s: value %d is %g, not %g", s.name, c.name, i, got[i], want[i])
			}
		}
	}
	return nil
}
