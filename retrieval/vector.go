package retrieval

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strconv"
	"sync"

	"github.com/philippgille/chromem-go"
	"github.com/tphakala/simd/f32"

	"pinpoint/internal/model/kernel"
	"pinpoint/internal/store"
)

// vectors is the vector leg. chromem-go holds the vectors, in memory only: its
// persistent mode loses documents. Its full scan is slow, so a scan of int8
// codes picks a shortlist, which it then ranks exactly.
//
// A code is the vector less the mean of all, so that its eight bits go to what
// tells vectors apart: q·v = (q-m)·(v-m) + m·(v-m) + a constant.
type vectors struct {
	store *store.Store
	mu    sync.RWMutex
	head  store.Head
	held  *chromem.Collection

	mean        []float32
	coded       int // rows when the mean was taken
	ids         []int64
	codes       []int8
	scale, bias []float32
	buffers     sync.Pool
}

const spare = 14 // candidates beyond those asked for, to make up for rounding

func newCollection() *chromem.Collection {
	// With no function of ours, chromem-go would send text to OpenAI.
	c, _ := chromem.NewDB().CreateCollection("chunks", nil, func(context.Context, string) ([]float32, error) {
		return nil, errors.New("a chunk has no vector")
	})
	return c
}

// name is the id of a chunk in Bluge and in chromem-go.
func name(id int64) string { return strconv.FormatInt(id, 10) }

// load takes in what changed up to head.
func (v *vectors) load(ctx context.Context, head store.Head) (err error) {
	v.mu.RLock()
	current := func() bool { return v.head.Epoch == head.Epoch && v.head.Revision >= head.Revision }
	done := current()
	v.mu.RUnlock()
	if done {
		return nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if current() {
		return nil
	}
	ctx = context.WithoutCancel(ctx) // others wait for this too
	if v.head.Epoch != head.Epoch || v.head.Embedder != head.Embedder {
		v.head, v.held, v.ids, v.mean, v.coded = store.Head{}, newCollection(), nil, nil, 0
	}
	after := v.head.Revision
	v.head = store.Head{} // a failure starts over
	gone, err := v.store.Removed(ctx, after, head.Revision)
	for _, span := range gone {
		for id := span.ID + 1; id <= span.ID+span.Chunks && err == nil; id++ {
			err = v.held.Delete(ctx, nil, nil, name(id))
		}
	}
	if err != nil {
		return err
	}
	var ids []int64
	var fresh [][]float32
	err = v.store.Vectors(ctx, after, head.Revision, func(id int64, vector []float32) error {
		if v.mean == nil {
			v.mean = make([]float32, len(vector))
		}
		norm := f32.DotProduct(vector, vector)
		if len(vector) != len(v.mean) || !(norm > 0.9 && norm < 1.1) {
			return errors.New("a stored vector is damaged; run `bot doctor --repair`")
		}
		vector = slices.Clone(vector)
		ids, fresh = append(ids, id), append(fresh, vector)
		return v.held.AddDocument(ctx, chromem.Document{ID: name(id), Embedding: vector})
	})
	if err != nil {
		return err
	}
	if len(v.ids)+len(ids) > 2*v.coded { // also sheds the rows of removed chunks
		for _, id := range v.ids {
			if doc, err := v.held.GetByID(ctx, name(id)); err == nil {
				ids, fresh = append(ids, id), append(fresh, doc.Embedding)
			}
		}
		v.centre(fresh)
	}
	v.ids = append(v.ids, ids...)
	v.codes = slices.Grow(v.codes, len(ids)*len(v.mean))
	offset := make([]float32, len(v.mean))
	for _, vector := range fresh {
		var scale float32
		v.codes, scale = v.encode(v.codes, vector, offset)
		v.scale, v.bias = append(v.scale, scale), append(v.bias, f32.DotProduct(v.mean, offset))
	}
	v.head = head
	return nil
}

// centre takes the mean of the vectors, which voids all codes.
func (v *vectors) centre(all [][]float32) {
	clear(v.mean)
	for _, vector := range all {
		f32.AddScaled(v.mean, 1/float32(len(all)), vector)
	}
	v.coded, v.ids, v.codes, v.scale, v.bias = len(all), nil, nil, nil, nil
}

// encode appends the code of a vector, and leaves its offset from the mean in offset.
func (v *vectors) encode(codes []int8, vector, offset []float32) ([]int8, float32) {
	f32.Sub(offset, vector, v.mean)
	scale := max(f32.Max(offset), -f32.Min(offset), 1e-9) / 127
	inverse := 1 / scale
	for _, x := range offset {
		codes = append(codes, int8(int32(x*inverse+128.5)-128))
	}
	return codes, scale
}

type scanBuffer struct {
	dots   []int32
	scores []float32
}

func (v *vectors) Nearest(ctx context.Context, head store.Head, vector []float32, f Filter, n int) ([]Scored, error) {
	if err := v.load(ctx, head); err != nil {
		return nil, err
	}
	v.mu.RLock()
	defer v.mu.RUnlock()
	if len(v.ids) == 0 || vector == nil {
		return nil, nil
	}
	if len(vector) != len(v.mean) {
		return nil, errWidth
	}
	shortlist := newCollection()
	for _, s := range v.scan(vector, f, n+spare) {
		if doc, err := v.held.GetByID(ctx, name(s.ID)); err == nil {
			if err := shortlist.AddDocument(ctx, doc); err != nil {
				return nil, err
			}
		}
	}
	if shortlist.Count() == 0 {
		return nil, nil
	}
	results, err := shortlist.QueryEmbedding(ctx, vector, shortlist.Count(), nil, nil)
	top := make([]Scored, len(results))
	for i, r := range results {
		top[i].ID, _ = strconv.ParseInt(r.ID, 10, 64)
		top[i].Score = float64(r.Similarity)
	}
	slices.SortFunc(top, byScore)
	return top[:min(n, len(top))], errors.Join(err, ctx.Err()) // cancelled, it returns nothing and no error
}

// scan returns the nearest rows by their codes.
func (v *vectors) scan(vector []float32, f Filter, n int) []Scored {
	rows, width := len(v.ids), len(vector)
	block := max(rows/runtime.GOMAXPROCS(0)+1, 4096) // fewer rows are not worth a goroutine
	buffer, _ := v.buffers.Get().(*scanBuffer)
	if buffer == nil || len(buffer.dots) < rows {
		buffer = &scanBuffer{make([]int32, rows), make([]float32, rows)}
	}
	defer v.buffers.Put(buffer)
	query, scale := v.encode(nil, vector, make([]float32, width))
	score := func(from, to int) {
		kernel.Scan(buffer.dots[from:to], query, v.codes[from*width:to*width])
		for i := from; i < to; i++ {
			buffer.scores[i] = float32(buffer.dots[i])*scale*v.scale[i] + v.bias[i]
		}
	}
	var wg sync.WaitGroup
	for from := block; from < rows; from += block {
		wg.Go(func() { score(from, min(from+block, rows)) })
	}
	score(0, min(block, rows))
	wg.Wait()
	return best(buffer.scores[:rows], -math.MaxFloat32, n, func(i int) int64 {
		if f.Allow(v.ids[i]) {
			return v.ids[i]
		}
		return 0
	})
}
