package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

type (
	vectors     = func(array Register, i int) Mem
	instruction = func(...Op)
)

// merge combines vectors into the first.
func merge(op instruction, v []VecVirtual) VecVirtual {
	for ; len(v) > 1; v = v[:len(v)/2] {
		for i := range len(v) / 2 {
			op(v[len(v)/2+i], v[i], v[i])
		}
	}
	return v[0]
}

// fold combines the lanes of v with their partners in the other half, the
// other of each pair and the other pair, so that all hold the result.
func fold(v VecVirtual, halves, neighbours, pairs instruction) VecVirtual {
	t := YMM()
	VPERM2F128(U8(1), v, v, t)
	halves(t, v, v)
	VPSHUFD(U8(0xb1), v, t)
	neighbours(t, v, v)
	VPSHUFD(U8(0x4e), v, t)
	pairs(t, v, v)
	return v
}

func reduce(op instruction, v []VecVirtual) VecVirtual { return fold(merge(op, v), op, op, op) }

func zeros(n int) (v []VecVirtual) {
	for range n {
		v = append(v, zero())
	}
	return v
}

func reciprocal(v VecVirtual) VecVirtual {
	r := load(splat(F32(1)))
	VDIVPS(v, r, r)
	return r
}

// polynomial takes coefficients from the highest power down.
func polynomial(x VecVirtual, coefficients ...F32) VecVirtual {
	p := load(splat(coefficients[0]))
	for _, c := range coefficients[1:] {
		VFMADD213PS(splat(c), x, p)
	}
	return p
}

func quantise() {
	order := GLOBL("order", RODATA|NOPTR) // undoes the interleaving of two packs
	for i, from := range []U32{0, 4, 1, 5, 2, 6, 3, 7} {
		DATA(4*i, from)
	}
	function("quantiseAVX2", "func(dst []byte, src []float32, block int, length float32)")
	dst, src, left, block := base("dst"), base("src"), length("src"), integer("block")
	perLength, permutation := reciprocal(broadcast("length")), load(order)
	Label("block")
	tops, squares := zeros(2), zeros(4)
	each(block, 32, func(vector vectors) {
		for i := range 4 {
			x := load(vector(src, i))
			VFMADD231PS(x, x, squares[i])
			VANDPS(splat(U32(0x7fffffff)), x, x)
			VMAXPS(x, tops[i%2], tops[i%2])
		}
	})
	top, scale := reduce(VMAXPS, tops), fold(merge(VADDPS, squares), VADDPS, VADDPS, VMAXPS)
	VSQRTPS(scale, scale)
	VMULPS(perLength, scale, scale)
	VMULPS(splat(F32(1.0/127)), top, top)
	VMAXPS(splat(F32(1e-18)), top, top)
	VMAXPS(top, scale, scale)
	inverse := reciprocal(scale)
	loop(block, 32, func() {
		x := []VecVirtual{YMM(), YMM(), YMM(), YMM()}
		for i := range x {
			VMULPS(at(src, 32*i), inverse, x[i])
			VCVTPS2DQ(x[i], x[i])
		}
		VPACKSSDW(x[1], x[0], x[0])
		VPACKSSDW(x[3], x[2], x[2])
		VPACKSSWB(x[2], x[0], x[0])
		VPERMD(x[0], permutation, x[0])
		VPXOR(splat(U32(0x80808080)), x[0], x[0])
		VMOVUPS(x[0], at(dst, 0))
		ADDQ(U32(128), src)
		ADDQ(U32(32), dst)
	})
	VMOVSS(scale.AsX(), at(dst, 0))
	ADDQ(U32(4), dst)
	SUBQ(block, left)
	JG(LabelRef("block"))
	finish()
}

func softmax() {
	function("softmaxAVX2", "func(x []float32, scale float32)")
	x, n, scale := base("x"), length("x"), broadcast("scale")
	tops := []VecVirtual{load(at(x, 0)), load(at(x, 32))}
	each(n, 16, func(vector vectors) {
		for i, top := range tops {
			VMAXPS(vector(x, i), top, top)
		}
	})
	top, sums := reduce(VMAXPS, tops), zeros(2)
	VMULPS(scale, top, top)
	floor, magic := load(splat(F32(-60))), load(splat(F32(3<<22))) // adding magic rounds to a whole number
	each(n, 16, func(vector vectors) {
		for i, sum := range sums {
			v, whole, t := load(vector(x, i)), YMM(), YMM()
			VFMSUB213PS(top, scale, v)
			VMAXPS(floor, v, v)
			VADDPS(magic, v, whole)
			VSUBPS(magic, whole, t)
			VSUBPS(t, v, v)
			p := polynomial(v, 0.0095701293, 0.055917944, 0.24024745, 0.6931218, 0.99999926) // 2^v within ±0.5
			VPSLLD(U8(23), whole, whole)
			VPADDD(whole, p, p)
			VADDPS(p, sum, sum)
			VMOVUPS(p, vector(x, i))
		}
	})
	inverse := reciprocal(reduce(VADDPS, sums))
	each(n, 16, func(vector vectors) {
		for i := range 2 {
			v := YMM()
			VMULPS(vector(x, i), inverse, v)
			VMOVUPS(v, vector(x, i))
		}
	})
	finish()
}

// gelu computes max(x, 0) - |x| Φ(-|x|), with a fit to the eighth root of Φ on 0 to 5.
// Four vectors go in step, since each is one long chain.
func gelu() {
	function("geluAVX2", "func(x []float32)")
	x, n, nought := base("x"), length("x"), zero()
	each(n, 32, func(vector vectors) {
		var t, p [4]VecVirtual
		for i := range t {
			t[i], p[i] = load(vector(x, i)), load(splat(F32(-0.00019096069)))
			VANDPS(splat(U32(0x7fffffff)), t[i], t[i])
			VMINPS(splat(F32(5)), t[i], t[i])
		}
		for _, c := range []F32{0.0019398851, -0.0011092311, -0.031719684, -0.091492462, 0.91700382} {
			coefficient := load(splat(c))
			for i := range p {
				VFMADD213PS(coefficient, t[i], p[i])
			}
		}
		for range 3 {
			for i := range p {
				VMULPS(p[i], p[i], p[i])
			}
		}
		for i := range p {
			v := YMM()
			VMAXPS(vector(x, i), nought, v)
			VFNMADD231PS(t[i], p[i], v)
			VMOVUPS(v, vector(x, i))
		}
	})
	finish()
}

func addNorm() {
	function("addNormAVX2", "func(x, y, gain, bias []float32, epsilon float32)")
	x, y, gain, bias, n := base("x"), base("y"), base("gain"), base("bias"), length("x")
	count := zero()
	VCVTSI2SSQ(n, count.AsX(), count.AsX())
	VBROADCASTSS(count.AsX(), count)
	share, sums := reciprocal(count), zeros(4)
	each(n, 32, func(vector vectors) {
		for i, sum := range sums {
			v := load(vector(x, i))
			VADDPS(vector(y, i), v, v)
			VMOVUPS(v, vector(x, i))
			VADDPS(v, sum, sum)
		}
	})
	mean, squares := reduce(VADDPS, sums), zeros(4)
	VMULPS(share, mean, mean)
	centred := func(m Mem) VecVirtual {
		v := load(m)
		VSUBPS(mean, v, v)
		return v
	}
	each(n, 32, func(vector vectors) {
		for i, square := range squares {
			v := centred(vector(x, i))
			VFMADD231PS(v, v, square)
		}
	})
	deviation := reduce(VADDPS, squares)
	VFMADD213PS(broadcast("epsilon"), share, deviation)
	VSQRTPS(deviation, deviation)
	scale := reciprocal(deviation)
	each(n, 32, func(vector vectors) {
		for i := range 4 {
			v := centred(vector(x, i))
			VMULPS(scale, v, v)
			VFMADD213PS(vector(bias, i), load(vector(gain, i)), v)
			VMOVUPS(v, vector(x, i))
		}
	})
	finish()
}

// scan moves the query's signs to the row, since VPMADDUBSW wants one side unsigned.
func scan() {
	function("scanAVX2", "func(scores []int32, query, rows []int8, stride int)")
	scores, query, width, rows, stride := base("scores"), base("query"), length("query"), base("rows"), integer("stride")
	ones := load(splat(U32(0x00010001)))
	loop(length("scores"), 1, func() {
		sum, q, row := zero(), clone(query), clone(rows)
		loop(width, 32, func() {
			a, b := load(at(q, 0)), load(at(row, 0))
			PREFETCHT0(at(row, 2048))
			VPSIGNB(a, b, b)
			VPABSB(a, a)
			VPMADDUBSW(b, a, a)
			VPMADDWD(ones, a, a)
			VPADDD(a, sum, sum)
			ADDQ(U32(32), q)
			ADDQ(U32(32), row)
		})
		VMOVSS(reduce(VPADDD, []VecVirtual{sum}).AsX(), at(scores, 0))
		ADDQ(U32(4), scores)
		ADDQ(stride, rows)
	})
	finish()
}
