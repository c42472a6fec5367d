package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// Both products work on tiles of up to 6 rows by 2 vectors: 12 sums, 2 vectors
// of the right side, a broadcast of the left side and one register to spare.

func (w width) sum(row, j int) VecPhysical { return w.regs[2*row+j] }
func (w width) right(j int) VecPhysical    { return w.regs[12+j] }
func (w width) left() VecPhysical          { return w.regs[14] }
func (w width) spare() VecPhysical         { return w.regs[15] }

// A strip addresses up to six rows.
type strip struct{ first, fourth, stride Register }

func newStrip(start, stride Register, height int) strip {
	s := strip{first: clone(start), stride: stride}
	if height > 3 {
		s.fourth = GP64()
		LEAQ(Mem{Base: start, Index: stride, Scale: 2}, s.fourth)
		ADDQ(stride, s.fourth)
	}
	return s
}

func (s strip) at(row, offset int) Mem {
	m := at(s.first, offset)
	if row >= 3 {
		m.Base = s.fourth
	}
	if row%3 > 0 {
		m.Index, m.Scale = s.stride, uint8(row%3)
	}
	return m
}

func (s strip) advance(n int) {
	ADDQ(U32(n), s.first)
	if s.fourth != nil {
		ADDQ(U32(n), s.fourth)
	}
}

// strips covers the rows with the tallest tiles that fit, moving down the left side and the output.
func strips(left, leftStride, out, outStride Register, body func(height int)) {
	for _, height := range []int{6, 4, 2, 1} {
		top, done := label("strip"), label("done")
		Label(string(top))
		CMPQ(arg("rows"), U8(height))
		JL(done)
		body(height)
		for range height {
			ADDQ(leftStride, left)
			ADDQ(outStride, out)
		}
		SUBQ(U8(height), arg("rows"))
		JMP(top)
		Label(string(done))
	}
}

func product(w width) {
	const unroll = 4
	vnni := w.wide()
	// What turns a block's negated sums into the correction for inputs stored plus 128.
	offset, ones := splat(U32(0x00800080)), splat(U32(0x00010001))
	function("product"+w.name, "func(out []float32, stride int, a, w []byte, rows, panels, blocks, block int)")
	out, stride, a := base("out"), integer("stride"), base("a")
	SHLQ(U8(2), stride)
	aStride := integer("block")
	ADDQ(U8(4), aStride)
	IMULQ(arg("blocks"), aStride)

	// A tile's two vectors are the halves of a panel or, at 512 bits, two panels.
	var next Register
	if vnni {
		next = integer("block")
		SHLQ(U8(4), next)
		ADDQ(U32(128), next)
		IMULQ(arg("blocks"), next)
		ADDQ(U32(64), next)
	}
	strips(a, aStride, out, stride, func(height int) {
		p, c := base("w"), newStrip(out, stride, height)
		weights := func(j, offset int) Mem {
			if vnni && j == 1 {
				return Mem{Base: p, Index: next, Scale: 1, Disp: offset}
			}
			return at(p, offset+32*j)
		}
		loop(arg("panels"), w.bytes/32, func() {
			Comment("The output starts as the bias.")
			for j := range 2 {
				VMOVUPS(weights(j, 0), w.right(j))
				for r := range height {
					VMOVUPS(w.right(j), c.at(r, j*w.bytes))
				}
			}
			ADDQ(U32(64), p)
			x := newStrip(a, aStride, height)
			scales := AllocLocal(2 * w.bytes)
			loop(arg("blocks"), 1, func() {
				for j := range 2 {
					VMOVUPS(weights(j, 0), w.sum(0, j))
					if vnni {
						VPMADDWD(offset, w.sum(0, j), w.sum(0, j))
					} else {
						VPSLLW(U8(7), w.sum(0, j), w.sum(0, j))
					}
					for r := 1; r < height; r++ {
						VMOVAPS(w.sum(0, j), w.sum(r, j))
					}
					VMOVUPS(weights(j, 64), w.spare())
					VMOVUPS(w.spare(), scales.Offset(j*w.bytes))
				}
				ADDQ(U32(128), p)
				loop(arg("block"), 4*unroll, func() {
					for k := range unroll {
						for j := range w.bytes / 32 { // a short text spends its time on weights not yet in the cache
							PREFETCHT1(weights(j, 64*k+256*w.bytes))
						}
						for j := range 2 {
							VMOVUPS(weights(j, 64*k), w.right(j))
						}
						for r := range height {
							VBROADCASTSS(x.at(r, 4*k), w.left())
							for j := range 2 {
								if vnni {
									VPDPBUSD(w.right(j), w.left(), w.sum(r, j))
								} else {
									VPMADDUBSW(w.right(j), w.left(), w.spare())
									VPADDW(w.spare(), w.sum(r, j), w.sum(r, j))
								}
							}
						}
					}
					ADDQ(U32(64*unroll), p)
					x.advance(4 * unroll)
				})
				Comment("Scale the block's sums and add them to the output.")
				for r := range height {
					VBROADCASTSS(x.at(r, 0), w.left())
					for j := range 2 {
						sum := w.sum(r, j)
						if !vnni {
							VPMADDWD(ones, sum, sum)
						}
						VCVTDQ2PS(sum, sum)
						VMULPS(scales.Offset(j*w.bytes), sum, sum)
						VFMADD213PS(c.at(r, j*w.bytes), w.left(), sum)
						VMOVUPS(sum, c.at(r, j*w.bytes))
					}
				}
				x.advance(4)
			})
			if vnni {
				ADDQ(next, p)
			}
			c.advance(2 * w.bytes)
		})
	})
	finish()
}

func matMul(w width, pairs bool) {
	const params = "c []float32, cStride int, a []float32, aStride int, b []float32, bStride, rows, cols, depth int"
	if pairs {
		function("matMulPairs"+w.name, "func("+params+", scale float32)")
	} else {
		function("matMul"+w.name, "func("+params+")")
	}
	c, cStride, a, aStride, bStride := base("c"), integer("cStride"), base("a"), integer("aStride"), integer("bStride")
	for _, stride := range []Register{cStride, aStride, bStride} {
		SHLQ(U8(2), stride)
	}
	strips(a, aStride, c, cStride, func(height int) {
		columns, out := base("b"), clone(c)
		loop(arg("cols"), w.bytes/2, func() {
			for _, sum := range w.regs[:2*height] {
				VXORPS(sum.AsX(), sum.AsX(), sum.AsX())
			}
			x, b := newStrip(a, aStride, height), clone(columns)
			loop(arg("depth"), 1, func() {
				for j := range 2 {
					VMOVUPS(at(b, j*w.bytes), w.right(j))
				}
				for r := range height {
					VBROADCASTSS(x.at(r, 0), w.left())
					for j := range 2 {
						switch {
						case !pairs:
							VFMADD231PS(w.right(j), w.left(), w.sum(r, j))
						case w.wide():
							VPDPWSSD(w.right(j), w.left(), w.sum(r, j))
						default:
							VPMADDWD(w.right(j), w.left(), w.spare())
							VPADDD(w.spare(), w.sum(r, j), w.sum(r, j))
						}
					}
				}
				ADDQ(bStride, b)
				x.advance(4)
			})
			if pairs {
				VBROADCASTSS(arg("scale"), w.left())
				for _, sum := range w.regs[:2*height] {
					VCVTDQ2PS(sum, sum)
					VMULPS(w.left(), sum, sum)
				}
			}
			tile := newStrip(out, cStride, height)
			for r := range height {
				for j := range 2 {
					VMOVUPS(w.sum(r, j), tile.at(r, j*w.bytes))
				}
			}
			ADDQ(U32(2*w.bytes), columns)
			ADDQ(U32(2*w.bytes), out)
		})
	})
	finish()
}
