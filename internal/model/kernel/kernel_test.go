package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomFloats(r *rand.Rand, n int) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(r.NormFloat64())
	}
	return x
}

func TestKernelsAgreeWithPlainGo(t *testing.T) {
	for _, s := range available() {
		t.Log(s.name)
		for rows := 1; rows <= 15; rows++ {
			for _, size := range [][2]int{{1, 32}, {3, 32}, {2, 96}, {5, 160}, {2, 192}} {
				if err := s.check(rows, size[0], size[1]); err != nil {
					t.Errorf("%d rows of %d blocks of %d: %v", rows, size[0], size[1], err)
				}
			}
		}
	}
}

func TestFastestSetIsChosen(t *testing.T) {
	if want := append(available(), plain)[0].name; Name() != want {
		t.Errorf("chose %s, want %s", Name(), want)
	}
}

func TestCheckNoticesAWrongKernel(t *testing.T) {
	s := plain
	s.gelu = func([]float32) {}
	if s.check(7, 2, Step) == nil {
		t.Error("a GELU that does nothing passed")
	}
}

// Inputs parallel to the weights give the largest sums, and lone large values the largest pairs.
func TestProductsCannotOverflow(t *testing.T) {
	const in, out = 384, 64
	r := rand.New(rand.NewPCG(1, 2))
	weights := randomFloats(r, in*out)
	for o := range out {
		for i := range in {
			w := &weights[o*in+i]
			switch o % 8 {
			case 0:
				*w = 1
			case 1:
				*w = float32(i/2%2) * -3
			case 2:
				*w = float32(1 - min(1, i/(o/8+1)))
			case 3:
				*w *= *w * *w * 1e6
			case 4:
				*w = float32(1 - 2*(i%2))
			}
		}
	}
	inputs := append(slices.Clone(weights), make([]float32, in)...)
	for _, w := range weights {
		inputs = append(inputs, -w)
	}
	rows := len(inputs) / in
	got := make([]float32, rows*out)
	Pack(weights, make([]float32, out)).Apply(got, inputs, make([]byte, ScratchSize(len(inputs))))
	for i, g := range got {
		var want, xx, ww float64
		for k := range in {
			x, w := float64(inputs[i/out*in+k]), float64(weights[i%out*in+k])
			want, xx, ww = want+x*w, xx+x*x, ww+w*w
		}
		if !(math.Abs(float64(g)-want) <= 0.05*math.Sqrt(xx*ww)) {
			t.Fatalf("row %d, output %d: got %g, want %g", i/out, i%out, g, want)
		}
	}
}

func TestScanTakesAnyWidth(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, size := range [][2]int{{0, 384}, {5, 1}, {3, 31}, {4100, 33}, {7, 384}, {2, 1000}} {
		n, width := size[0], size[1]
		values := make([]int8, (n+1)*width)
		for i := range values {
			values[i] = int8(max(-127, min(127, r.IntN(600)-300)))
		}
		scores := slices.Repeat([]int32{9}, n)
		Scan(scores, values[:width], values[width:])
		for i, got := range scores {
			if want := dot(values[:width], values[(i+1)*width:]); got != want {
				t.Fatalf("width %d, row %d: got %d, want %d", width, i, got, want)
			}
		}
	}
}

func TestSoftmaxTakesAnyLength(t *testing.T) {
	for n := 1; n < 70; n++ {
		x := slices.Repeat([]float32{float32(math.NaN())}, Pad(n))[:n]
		for i := range x {
			x[i] = -1000
		}
		Softmax(x, 0.2)
		if !(math.Abs(float64(x[n-1])*float64(n)-1) < 1e-5) {
			t.Errorf("one of %d equal values got %g", n, x[n-1])
		}
	}
}

func BenchmarkApply(b *testing.B) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, size := range [][2]int{{384, 1536}, {1536, 384}} {
		const rows = 96
		in, out := size[0], size[1]
		m, x, y := Pack(randomFloats(r, in*out), make([]float32, out)), randomFloats(r, rows*in), make([]float32, rows*out)
		scratch := make([]byte, ScratchSize(len(x)))
		b.Run(fmt.Sprint(in, "x", out), func(b *testing.B) {
			for b.Loop() {
				m.Apply(y, x, scratch)
			}
			b.ReportMetric(float64(2*rows*in*out*b.N)/float64(b.Elapsed()), "Gop/s")
		})
	}
}

func BenchmarkScan(b *testing.B) {
	scores, rows := make([]int32, 100_000), slices.Repeat([]int8{1}, 100_000*384)
	for b.Loop() {
		Scan(scores, rows[:384], rows)
	}
}
