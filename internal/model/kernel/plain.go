package kernel

import (
	"math"
	"slices"
)

// plain runs anywhere, and is the reference for the other sets.
var plain = set{"plain Go", productGo, quantiseGo, matMulGo, softmaxGo, geluGo, addNormGo, scanGo, narrowGo, matMulPairsGo}

// productGo multiplies quantised rows by an even number of panels.
func productGo(out []float32, stride int, a, w []byte, rows, panels, blocks, block int) {
	for r := range rows {
		for o := range panels * panel {
			row, p, col := a[r*blocks*(block+4):], w[o/panel*panelSize(blocks, block):], 4*(o%panel)
			total := getFloat(p[col:])
			p = p[4*panel:]
			for range blocks {
				var sum int32
				for i := 0; i < block; i += 4 {
					x, y := row[i:i+4], p[blockHead+i*panel+col:][:4]
					for j := range 4 {
						sum += (int32(x[j]) - 128) * int32(int8(y[j]))
					}
				}
				total += float32(sum) * getFloat(p[4*panel+col:]) * getFloat(row[block:])
				row, p = row[block+4:], p[blockHead+panel*block:]
			}
			out[r*stride+o] = total
		}
	}
}

// quantiseGo rounds each block so that no value passes 127 and no lane passes length.
func quantiseGo(dst []byte, src []float32, block int, length float32) {
	for values := range slices.Chunk(src, block) {
		var top float32
		var squares [2]float32
		for i, x := range values {
			top = max(top, x, -x)
			squares[i/2%2] += x * x
		}
		scale := max(top/127, float32(math.Sqrt(float64(max(squares[0], squares[1]))))/length, 1e-18)
		for i, x := range values {
			dst[i] = byte(int(math.RoundToEven(float64(x/scale))) + 128)
		}
		putFloat(dst[block:], scale)
		dst = dst[block+4:]
	}
}

func matMulGo(c []float32, cStride int, a []float32, aStride int, b []float32, bStride, rows, cols, depth int) {
	for r := range rows {
		out := c[r*cStride:][:cols]
		clear(out)
		for k, x := range a[r*aStride:][:depth] {
			for j, y := range b[k*bStride:][:cols] {
				out[j] += x * y
			}
		}
	}
}

func narrowGo(dst, src []float32, scale float32) {
	round := func(x float32) uint32 {
		return uint32(uint16(int16(max(-32768, min(32767, math.RoundToEven(float64(x*scale)))))))
	}
	for i := range len(src) / 2 {
		dst[i] = math.Float32frombits(round(src[2*i]) | round(src[2*i+1])<<16)
	}
}

func matMulPairsGo(c []float32, cStride int, a []float32, aStride int, b []float32, bStride, rows, cols, depth int, scale float32) {
	for r := range rows {
		for j := range cols {
			var sum int32
			for k := range depth {
				x, y := int32(math.Float32bits(a[r*aStride+k])), int32(math.Float32bits(b[k*bStride+j]))
				sum += int32(int16(x))*int32(int16(y)) + x>>16*(y>>16)
			}
			c[r*cStride+j] = float32(sum) * scale
		}
	}
}

// softmaxGo works in powers of 2, on a multiple of 16 values.
func softmaxGo(x []float32, scale float32) {
	top := slices.Max(x)
	var sum float64
	for i := range x {
		// The floor keeps denormal numbers, which are slow, out of later products.
		x[i] = float32(math.Exp2(float64(max((x[i]-top)*scale, -60))))
		sum += float64(x[i])
	}
	for i := range x {
		x[i] /= float32(sum)
	}
}

func geluGo(x []float32) {
	for i, v := range x {
		x[i] = v * float32(math.Erfc(-float64(v)/math.Sqrt2)) / 2
	}
}

func addNormGo(x, y, gain, bias []float32, epsilon float32) {
	var mean, variance float32
	for i := range x {
		x[i] += y[i]
		mean += x[i]
	}
	mean /= float32(len(x))
	for _, v := range x {
		variance += (v - mean) * (v - mean)
	}
	scale := float32(1 / math.Sqrt(float64(variance/float32(len(x))+epsilon)))
	for i := range x {
		x[i] = (x[i]-mean)*scale*gain[i] + bias[i]
	}
}

// scanGo takes a query whose length Step divides.
func scanGo(scores []int32, query, rows []int8, stride int) {
	for i := range scores {
		scores[i] = dot(query, rows[i*stride:])
	}
}

func dot(a, b []int8) (sum int32) {
	for i, x := range a {
		sum += int32(x) * int32(b[i])
	}
	return sum
}
