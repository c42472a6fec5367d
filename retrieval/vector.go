package retrieval

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/philippgille/chromem-go"
	"github.com/tphakala/simd/f32"
	"github.com/tphakala/simd/i8"
	"golang.org/x/sync/errgroup"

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
	ids, fresh, err := v.read(ctx, after, head.Revision)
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
		v.codes = v.codes[:len(v.codes)+len(vector)]
		scale := v.encode(v.codes[len(v.codes)-len(vector):], vector, offset)
		v.scale, v.bias = append(v.scale, scale), append(v.bias, f32.DotProduct(v.mean, offset))
	}
	v.head = head
	return nil
}

// read returns the vectors of some revisions, which another core meanwhile hands to chromem-go.
func (v *vectors) read(ctx context.Context, after, until int64) (ids []int64, all [][]float32, err error) {
	var holding errgroup.Group
	var batch []chromem.Document
	hold := func(docs []chromem.Document) {
		holding.Go(func() (err error) {
			for i := 0; i < len(docs) && err == nil; i++ {
				err = v.held.AddDocument(ctx, docs[i])
			}
			return err
		})
	}
	err = v.store.Vectors(ctx, after, until, func(id int64, vector []float32) error {
		if v.mean == nil {
			v.mean = make([]float32, len(vector))
		}
		norm := f32.DotProduct(vector, vector)
		if len(vector) != len(v.mean) || !(norm > 0.9 && norm < 1.1) {
			return errors.New("a stored vector is damaged; run `bot doctor --repair`")
		}
		vector = slices.Clone(vector)
		ids, all = append(ids, id), append(all, vector)
		if batch = append(batch, chromem.Document{ID: name(id), Embedding: vector}); len(batch) == 512 {
			hold(batch)
			batch = nil
		}
		return nil
	})
	hold(batch)
	return ids, all, errors.Join(err, holding.Wait())
}

// centre takes the mean of the vectors, which voids all codes.
func (v *vectors) centre(all [][]float32) {
	clear(v.mean)
	for _, vector := range all {
		f32.AddScaled(v.mean, 1/float32(len(all)), vector)
	}
	v.coded, v.ids, v.codes, v.scale, v.bias = len(all), nil, nil, nil, nil
}

// encode sets the code of a vector and its offset from the mean, and returns the code's scale.
func (v *vectors) encode(code []int8, vector, offset []float32) float32 {
	f32.Sub(offset, vector, v.mean)
	scale := max(f32.MaxAbs(offset), 1e-9) / 127
	i8.Quantize(code, offset, scale, 0)
	return scale
}

type scanBuffer struct {
	dots   []int32
	scores []float32
}

func (v *vectors) Nearest(ctx context.Context, head store.Head, vector []float32, f Filter, n int) ([]Scored, error) {
	loading := ctx
	if vector != nil { // other questions wait for the load too
		loading = context.WithoutCancel(ctx)
	}
	if err := v.load(loading, head); err != nil {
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
	buffer, _ := v.buffers.Get().(*scanBuffer)
	if buffer == nil || len(buffer.dots) < rows {
		buffer = &scanBuffer{make([]int32, rows), make([]float32, rows)}
	}
	defer v.buffers.Put(buffer)
	query := make([]int8, width)
	scale := v.encode(query, vector, make([]float32, width))

	// Cores claim blocks as they come free, since one is busy with BM25 at first.
	const block = 1024
	blocks := (rows + block - 1) / block
	var next atomic.Int64
	var done sync.WaitGroup
	done.Add(blocks)
	work := func() {
		for from := int(next.Add(block)) - block; from < rows; from = int(next.Add(block)) - block {
			to := min(from+block, rows)
			scores := buffer.scores[from:to]
			kernel.Scan(buffer.dots[from:to], query, v.codes[from*width:to*width])
			f32.Int32ToFloat32Scale(scores, buffer.dots[from:to], scale)
			f32.FMA(scores, scores, v.scale[from:to], v.bias[from:to])
			done.Done()
		}
	}
	for range min(runtime.GOMAXPROCS(0)-1, blocks/4) {
		go work()
	}
	work()
	done.Wait()
	return best(buffer.scores[:rows], -math.MaxFloat32, n, func(i int) int64 {
		if f.Allow(v.ids[i]) {
			return v.ids[i]
		}
		return 0
	})
}
