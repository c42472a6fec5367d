package kernel

import "golang.org/x/sys/cpu"

// available returns the sets that this processor can run, fastest first.
func available() []set {
	neon := set{"NEON", productNEON, quantiseNEON, matMulNEON, softmaxNEON, geluNEON, addNormNEON, scanNEON, nil, nil}
	if !cpu.ARM64.HasASIMDDP {
		return []set{neon}
	}
	dot := neon
	dot.name, dot.product = "NEON SDOT", productSDOT
	return []set{dot, neon}
}

func productNEON(out []float32, stride int, a, w []byte, rows, panels, blocks, block int) {
	for r := range rows {
		productRow(out[r*stride:], a[r*blocks*(block+4):], w, panels, blocks, block)
	}
}

func productSDOT(out []float32, stride int, a, w []byte, rows, panels, blocks, block int) {
	r, aStride := 0, blocks*(block+4)
	for ; r+4 <= rows; r += 4 {
		productTile(out[r*stride:], stride, a[r*aStride:], w, panels, blocks, block)
	}
	if r < rows {
		productNEON(out[r*stride:], stride, a[r*aStride:], w, rows-r, panels, blocks, block)
	}
}

func matMulNEON(c []float32, cStride int, a []float32, aStride int, b []float32, bStride, rows, cols, depth int) {
	for r := 0; r < rows; r += 4 {
		switch top := min(r, rows-4); { // the last tile overlaps the one before
		case top >= 0:
			matMulTile(c[top*cStride:], cStride, a[top*aStride:], aStride, b, bStride, cols, depth)
		default:
			for r := range rows {
				matMulTile(c[r*cStride:], 0, a[r*aStride:], 0, b, bStride, cols, depth)
			}
		}
	}
}

//go:noescape
func productRow(out []float32, a, w []byte, panels, blocks, block int)

//go:noescape
func productTile(out []float32, stride int, a, w []byte, panels, blocks, block int)

//go:noescape
func matMulTile(c []float32, cStride int, a []float32, aStride int, b []float32, bStride, cols, depth int)

//go:noescape
func quantiseNEON(dst []byte, src []float32, block int, length float32)

//go:noescape
func softmaxNEON(x []float32, scale float32)

//go:noescape
func geluNEON(x []float32)

//go:noescape
func addNormNEON(x, y, gain, bias []float32, epsilon float32)

//go:noescape
func scanNEON(scores []int32, query, rows []int8, stride int)
