package bert

// Where it is faster, attention multiplies 16-bit integers. Two of them take
// the place of one float, so both ways share their buffers and their layout.

import (
	"math"
	"slices"

	"pinpoint/internal/model/kernel"
)

// packing returns how many values an element of the queries, keys and values holds.
func (e *Encoder) packing() int {
	if e.pairs {
		return 2
	}
	return 1
}

// narrowScale returns what a projection's outputs can be multiplied by so that
// they fit 16 bits, and the product of a query and a key fits 32. A layer norm's
// result has the length √width before its gain and bias, which bounds them.
func narrowScale(d Dense, input Norm, headSize int) float32 {
	width, bound := len(input.Gain), 1e-6
	for o, row := range slices.Collect(slices.Chunk(d.Weights, width)) {
		squares, offset := 0.0, float64(d.Bias[o])
		for i, w := range row {
			squares += float64(w*input.Gain[i]) * float64(w*input.Gain[i])
			offset += float64(w * input.Bias[i])
		}
		bound = max(bound, math.Sqrt(squares*float64(width))+math.Abs(offset))
	}
	const margin = 0.9 // for the error of 8-bit products
	return float32(margin * math.Sqrt(math.MaxInt32/float64(headSize)) / bound)
}

// project returns queries, keys or values, in d.a.
func (e *Encoder) project(d *desk, dense int, x []float32) []float32 {
	e.dense[dense].Apply(d.a, x, d.bytes)
	if e.pairs {
		kernel.Narrow(d.a, d.a[:len(x)], e.Scales[dense])
	}
	return d.a[:len(x)/e.packing()]
}

func (e *Encoder) keepKeysAndValues(p *pass, d *desk, layer, from, to int) {
	w, size := e.Width, e.Width/e.Heads
	x := p.x[from*w : to*w]
	transpose(p.keys[layer%2][from:], p.stride, e.project(d, layer*perLayer+key, x), w/e.packing(), to-from)
	rows := e.project(d, layer*perLayer+value, x)
	for head := range e.Heads {
		values := p.values[layer%2][head*size/e.packing()*p.stride:]
		for i := from; i < to; i += e.packing() {
			at := func(i int) []float32 { return rows[((i-from)*w+head*size)/e.packing():] }
			if e.pairs { // a last token without a partner is doubled; its twin gets no attention
				interleave(values[i/2*size:][:size], at(i), at(min(i+1, to-1)))
			} else {
				copy(values[i*size:][:size], at(i))
			}
		}
	}
}

// attend leaves its result in d.a.
func (e *Encoder) attend(p *pass, d *desk, layer, from, to int) {
	const step = 24 // queries, whose scores then stay in the first cache
	w, size, n, scales := e.Width, e.Width/e.Heads, len(p.IDs), e.Scales[layer*perLayer:]
	sharpness := float32(1 / math.Sqrt(float64(size)))
	d.scores, d.shares = resize(d.scores, step*p.stride), resize(d.shares, step*p.stride/2)
	softmax := func(rows int) {
		for r := range rows {
			kernel.Softmax(d.scores[r*p.stride:][:n], sharpness)
		}
	}
	for head := range e.Heads {
		start := head * size / e.packing() * p.stride
		keys, values := p.keys[layer%2][start:], p.values[layer%2][start:]
		for i := from; i < to; i += step {
			rows, queries, out := min(step, to-i), p.queries[(i*w+head*size)/e.packing():], d.a[(i-from)*w+head*size:]
			if e.pairs {
				kernel.MatMulPairs(d.scores, p.stride, queries, w/2, keys, p.stride, rows, n, size/2, 1/scales[query]/scales[key])
				softmax(rows)
				kernel.Narrow(d.shares, d.scores[:rows*p.stride], math.MaxInt16)
				kernel.MatMulPairs(out, w, d.shares, p.stride/2, values, size, rows, size, (n+1)/2, 1/scales[value]/math.MaxInt16)
			} else {
				kernel.MatMul(d.scores, p.stride, queries, w, keys, p.stride, rows, n, size)
				softmax(rows)
				kernel.MatMul(out, w, d.scores, p.stride, values, size, rows, size, n)
			}
		}
	}
}

// interleave turns two rows of pairs into pairs of a value from each.
func interleave(dst, a, b []float32) {
	for i := range len(dst) / 2 {
		x, y := math.Float32bits(a[i]), math.Float32bits(b[i])
		out := (*[2]float32)(dst[2*i:])
		out[0], out[1] = math.Float32frombits(x&0xffff|y<<16), math.Float32frombits(x>>16|y&^0xffff)
	}
}

// transpose writes the rows of src, each of the given width, as columns of dst.
func transpose(dst []float32, stride int, src []float32, width, rows int) {
	r := 0
	for ; r+4 <= rows; r += 4 {
		a, b, c, d := src[r*width:][:width], src[(r+1)*width:][:width], src[(r+2)*width:][:width], src[(r+3)*width:][:width]
		for i := range a {
			out := (*[4]float32)(dst[i*stride+r:])
			out[0], out[1], out[2], out[3] = a[i], b[i], c[i], d[i]
		}
	}
	for ; r < rows; r++ {
		for i, v := range src[r*width:][:width] {
			dst[i*stride+r] = v
		}
	}
}
