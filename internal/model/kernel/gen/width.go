package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A width is a size of vector. Each kernel is written once for both.
type width struct {
	name  string
	bytes int
	regs  []VecPhysical
}

var (
	avx2   = width{"AVX2", 32, []VecPhysical{Y0, Y1, Y2, Y3, Y4, Y5, Y6, Y7, Y8, Y9, Y10, Y11, Y12, Y13, Y14, Y15}}
	avx512 = width{"AVX512", 64, []VecPhysical{Z0, Z1, Z2, Z3, Z4, Z5, Z6, Z7, Z8, Z9, Z10, Z11, Z12, Z13, Z14, Z15}}
)

type (
	vectors     = func(array Register, i int) Mem
	instruction = func(...Op)
)

func (w width) wide() bool { return w.bytes == 64 }

// count returns how many vectors hold n floats.
func (w width) count(n int) int { return 4 * n / w.bytes }

func (w width) vector() VecVirtual {
	if w.wide() {
		return ZMM()
	}
	return YMM()
}

func (w width) load(m Mem) VecVirtual {
	v := w.vector()
	VMOVUPS(m, v)
	return v
}

func (w width) zeros(n int) (v []VecVirtual) {
	for i := range n {
		v = append(v, w.vector())
		VXORPS(v[i], v[i], v[i])
	}
	return v
}

func (w width) broadcast(name string) VecVirtual {
	v := w.vector()
	VBROADCASTSS(arg(name), v)
	return v
}

func (w width) reciprocal(v VecVirtual) VecVirtual {
	r := w.load(splat(F32(1)))
	VDIVPS(v, r, r)
	return r
}

// polynomials evaluates at several vectors in step, since each is one long chain.
// It takes coefficients from the highest power down.
func (w width) polynomials(x []VecVirtual, coefficients ...F32) (p []VecVirtual) {
	for range x {
		p = append(p, w.load(splat(coefficients[0])))
	}
	for _, c := range coefficients[1:] {
		coefficient := w.load(splat(c))
		for i := range p {
			VFMADD213PS(coefficient, x[i], p[i])
		}
	}
	return p
}

// each runs body over n floats, step at a time. It gets the address of a vector in any array.
func (w width) each(n Register, step int, body func(vectors)) {
	index, top := GP64(), label("each")
	XORQ(index, index)
	Label(string(top))
	body(func(array Register, i int) Mem { return Mem{Base: array, Index: index, Scale: 4, Disp: w.bytes * i} })
	ADDQ(U32(step), index)
	CMPQ(index, n)
	JL(top)
}

// fold combines all lanes of the vectors, and leaves the result in every lane.
// The last step joins lanes 0 and 1 of each four with lanes 2 and 3.
func (w width) fold(v []VecVirtual, op, last instruction) VecVirtual {
	for ; len(v) > 1; v = v[:len(v)/2] {
		for i := range len(v) / 2 {
			op(v[len(v)/2+i], v[i], v[i])
		}
	}
	x, t := v[0], w.vector()
	if w.wide() {
		VSHUFF32X4(U8(0x4e), x, x, t)
		op(t, x, x)
		VSHUFF32X4(U8(0xb1), x, x, t)
	} else {
		VPERM2F128(U8(1), x, x, t)
	}
	op(t, x, x)
	VPSHUFD(U8(0xb1), x, t)
	op(t, x, x)
	VPSHUFD(U8(0x4e), x, t)
	last(t, x, x)
	return x
}

func (w width) reduce(v []VecVirtual, op instruction) VecVirtual { return w.fold(v, op, op) }

// round returns n floats from src, times scale, as integers.
func (w width) round(src Register, n int, scale VecVirtual) (x []VecVirtual) {
	for i := range w.count(n) {
		x = append(x, w.vector())
		VMULPS(at(src, w.bytes*i), scale, x[i])
		VCVTPS2DQ(x[i], x[i])
	}
	ADDQ(U32(4*n), src)
	return x
}
