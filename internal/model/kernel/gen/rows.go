package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const magnitude = U32(0x7fffffff)

func (w width) quantise() {
	function("quantise"+w.name, "func(dst []byte, src []float32, block int, length float32)")
	dst, src, left, block := base("dst"), base("src"), length("src"), integer("block")
	perLength := w.reciprocal(w.broadcast("length"))
	Label("block")
	tops, squares := w.zeros(2), w.zeros(w.count(32))
	w.each(block, 32, func(vector vectors) {
		for i, square := range squares {
			x := w.load(vector(src, i))
			VFMADD231PS(x, x, square)
			VANDPS(splat(magnitude), x, x)
			VMAXPS(x, tops[i%2], tops[i%2])
		}
	})
	top, scale := w.reduce(tops, VMAXPS), w.fold(squares, VADDPS, VMAXPS)
	VSQRTPS(scale, scale)
	VMULPS(perLength, scale, scale)
	VMULPS(splat(F32(1.0/127)), top, top)
	VMAXPS(splat(F32(1e-18)), top, top)
	VMAXPS(top, scale, scale)
	inverse := w.reciprocal(scale)
	loop(block, 32, func() {
		if x := w.round(src, 32, inverse); w.wide() {
			for i := range x {
				VPADDD(splat(U32(128)), x[i], x[i])
				VPMOVDB(x[i], at(dst, 16*i))
			}
		} else {
			VPACKSSDW(x[1], x[0], x[0])
			VPACKSSDW(x[3], x[2], x[2])
			VPACKSSWB(x[2], x[0], x[0])
			VPERMQ(U8(0xd8), x[0], x[0]) // packing works within halves
			VPSHUFD(U8(0xd8), x[0], x[0])
			VPXOR(splat(U32(0x80808080)), x[0], x[0])
			VMOVUPS(x[0], at(dst, 0))
		}
		ADDQ(U32(32), dst)
	})
	VMOVSS(scale.AsX(), at(dst, 0))
	ADDQ(U32(4), dst)
	SUBQ(block, left)
	JG(LabelRef("block"))
	finish()
}

func (w width) narrow() {
	function("narrow"+w.name, "func(dst, src []float32, scale float32)")
	dst, src, scale := base("dst"), base("src"), w.broadcast("scale")
	loop(length("src"), 16, func() {
		if x := w.round(src, 16, scale); w.wide() {
			VPMOVSDW(x[0], at(dst, 0))
		} else {
			VPACKSSDW(x[1], x[0], x[0])
			VPERMQ(U8(0xd8), x[0], x[0])
			VMOVUPS(x[0], at(dst, 0))
		}
		ADDQ(U32(32), dst)
	})
	finish()
}

func (w width) softmax() {
	function("softmax"+w.name, "func(x []float32, scale float32)")
	x, n, scale := base("x"), length("x"), w.broadcast("scale")
	var tops []VecVirtual
	for range w.count(16) {
		tops = append(tops, w.load(at(x, 0)))
	}
	w.each(n, 16, func(vector vectors) {
		for i, top := range tops {
			VMAXPS(vector(x, i), top, top)
		}
	})
	top, sums := w.reduce(tops, VMAXPS), w.zeros(w.count(16))
	VMULPS(scale, top, top)
	floor, magic := w.load(splat(F32(-60))), w.load(splat(F32(3<<22))) // adding magic rounds to a whole number
	w.each(n, 16, func(vector vectors) {
		var wholes, fractions []VecVirtual
		for i := range sums {
			v, whole, t := w.load(vector(x, i)), w.vector(), w.vector()
			VFMSUB213PS(top, scale, v)
			VMAXPS(floor, v, v)
			VADDPS(magic, v, whole)
			VSUBPS(magic, whole, t)
			VSUBPS(t, v, v)
			VPSLLD(U8(23), whole, whole)
			wholes, fractions = append(wholes, whole), append(fractions, v)
		}
		// A fit to 2^x within ±0.5.
		for i, p := range w.polynomials(fractions, 0.0095701293, 0.055917944, 0.24024745, 0.6931218, 0.99999926) {
			VPADDD(wholes[i], p, p)
			VADDPS(p, sums[i], sums[i])
			VMOVUPS(p, vector(x, i))
		}
	})
	inverse := w.reciprocal(w.reduce(sums, VADDPS))
	w.each(n, 16, func(vector vectors) {
		for i := range w.count(16) {
			v := w.vector()
			VMULPS(vector(x, i), inverse, v)
			VMOVUPS(v, vector(x, i))
		}
	})
	finish()
}

// gelu computes max(x, 0) - |x| Φ(-|x|), with a fit to the eighth root of Φ(-t) for t from 0 to 5.
func (w width) gelu() {
	function("gelu"+w.name, "func(x []float32)")
	x, n, zero := base("x"), length("x"), w.zeros(1)[0]
	w.each(n, 32, func(vector vectors) {
		var t []VecVirtual
		for i := range w.count(32) {
			t = append(t, w.load(vector(x, i)))
			VANDPS(splat(magnitude), t[i], t[i])
			VMINPS(splat(F32(5)), t[i], t[i])
		}
		p := w.polynomials(t, -0.00019096069, 0.0019398851, -0.0011092311, -0.031719684, -0.091492462, 0.91700382)
		for range 3 {
			for i := range p {
				VMULPS(p[i], p[i], p[i])
			}
		}
		for i := range p {
			v := w.vector()
			VMAXPS(vector(x, i), zero, v)
			VFNMADD231PS(t[i], p[i], v)
			VMOVUPS(v, vector(x, i))
		}
	})
	finish()
}

func (w width) addNorm() {
	function("addNorm"+w.name, "func(x, y, gain, bias []float32, epsilon float32)")
	x, y, gain, bias, n := base("x"), base("y"), base("gain"), base("bias"), length("x")
	count := w.zeros(1)[0]
	VCVTSI2SSQ(n, count.AsX(), count.AsX())
	VBROADCASTSS(count.AsX(), count)
	share, sums := w.reciprocal(count), w.zeros(w.count(32))
	w.each(n, 32, func(vector vectors) {
		for i, sum := range sums {
			v := w.load(vector(x, i))
			VADDPS(vector(y, i), v, v)
			VMOVUPS(v, vector(x, i))
			VADDPS(v, sum, sum)
		}
	})
	mean, squares := w.reduce(sums, VADDPS), w.zeros(w.count(32))
	VMULPS(share, mean, mean)
	centred := func(m Mem) VecVirtual {
		v := w.load(m)
		VSUBPS(mean, v, v)
		return v
	}
	w.each(n, 32, func(vector vectors) {
		for i, square := range squares {
			v := centred(vector(x, i))
			VFMADD231PS(v, v, square)
		}
	})
	deviation := w.reduce(squares, VADDPS)
	VFMADD213PS(w.broadcast("epsilon"), share, deviation)
	VSQRTPS(deviation, deviation)
	scale := w.reciprocal(deviation)
	w.each(n, 32, func(vector vectors) {
		for i := range w.count(32) {
			v := centred(vector(x, i))
			VMULPS(scale, v, v)
			VFMADD213PS(vector(bias, i), w.load(vector(gain, i)), v)
			VMOVUPS(v, vector(x, i))
		}
	})
	finish()
}

// scan moves the query's signs to the row, since VPMADDUBSW wants one side
// unsigned. Memory limits it, so wider vectors would not help.
func (w width) scan() {
	function("scan"+w.name, "func(scores []int32, query, rows []int8, stride int)")
	scores, query, size, rows, stride := base("scores"), base("query"), length("query"), base("rows"), integer("stride")
	ones := w.load(splat(U32(0x00010001)))
	loop(length("scores"), 1, func() {
		sum, q, row := w.zeros(1), clone(query), clone(rows)
		loop(size, 32, func() {
			a, b := w.load(at(q, 0)), w.load(at(row, 0))
			PREFETCHT0(at(row, 2048))
			VPSIGNB(a, b, b)
			VPABSB(a, a)
			VPMADDUBSW(b, a, a)
			VPMADDWD(ones, a, a)
			VPADDD(a, sum[0], sum[0])
			ADDQ(U32(32), q)
			ADDQ(U32(32), row)
		})
		VMOVSS(w.reduce(sum, VPADDD).AsX(), at(scores, 0))
		ADDQ(U32(4), scores)
		ADDQ(stride, rows)
	})
	finish()
}
