package retrieval

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/blugelabs/bluge"
	"github.com/blugelabs/bluge/analysis"
	"github.com/blugelabs/bluge/index"

	"pinpoint/internal/ident"
	"pinpoint/internal/store"
)

const (
	batchSize = 1000
	everyTerm = "\x00" // in each chunk, so that its postings give their count and lengths
	markID    = "mark"
	markForm  = "%s %d %d"
)

// A mark says how far the index has come. It is written in the same batch as
// the changes, so a crash repeats work and loses none.
type mark struct {
	epoch    string
	analysis int
	revision int64
}

func (m mark) of(head store.Head) bool { return m.epoch == head.Epoch && m.analysis == ident.Analysis }

func field(language string) string { return "text" + language }

func (p *postings) dir() string { return filepath.Join(p.store.Dir(), "keywords") }

func (p *postings) config() index.Config {
	// Bluge's own norm: the length of the chunk, as the bits of a float32.
	return index.DefaultConfig(p.dir()).WithNormCalc(func(_ string, n int) float32 { return math.Float32frombits(uint32(n)) })
}

func (p *postings) state(head store.Head) (usable, current bool) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	usable = p.snap != nil && p.snap.mark.of(head)
	return usable, usable && p.snap.mark.revision >= head.Revision
}

func (p *postings) CatchUp(ctx context.Context, head store.Head, wait bool) error {
	usable, current := p.state(head)
	if current {
		return nil
	}
	if wait || !usable {
		p.turn.Lock()
	} else if !p.turn.TryLock() {
		return nil
	}
	defer p.turn.Unlock()
	// Another process has usually done the writing. If opening fails here, it is tried again under the lock.
	if s, err := p.open(); err == nil {
		_ = p.use(s)
	}
	if usable, current = p.state(head); current {
		return nil
	}
	lock := p.store.TryLock
	if wait || !usable {
		lock = p.store.Lock
	}
	unlock, err := lock(ctx, "keywords")
	if unlock == nil {
		return err
	}
	defer unlock()
	if err := p.write(ctx); err != nil {
		return fmt.Errorf("update the keyword index in %s: %w", p.dir(), store.Explain(err))
	}
	return nil
}

// write brings the index up to the store, from scratch if it is damaged or of another epoch.
func (p *postings) write(ctx context.Context) error {
	head, err := p.store.Head(ctx)
	if err != nil {
		return err
	}
	p.store.Settle(ctx)
	at := mark{head.Epoch, ident.Analysis, 0}
	s, err := p.open()
	if err == nil {
		_ = p.use(s)
	}
	if err == nil && s.mark.of(head) && s.mark.revision <= head.Revision {
		at = s.mark
	} else if err := errors.Join(p.use(nil), os.RemoveAll(p.dir())); err != nil {
		return err
	}
	w, err := index.OpenWriter(p.config())
	if err != nil {
		return err
	}
	if err := errors.Join(p.replay(ctx, w, at, head.Revision), w.Close()); err != nil {
		return err
	}
	if s, err = p.open(); err != nil {
		return err
	}
	p.sweep(s)
	return p.use(s)
}

func (p *postings) replay(ctx context.Context, w *index.Writer, at mark, until int64) error {
	gone, err := p.store.Removed(ctx, at.revision, until)
	if err != nil {
		return err
	}
	batch := index.NewBatch()
	for _, span := range gone {
		for id := span.ID + 1; id <= span.ID+span.Chunks; id++ {
			batch.Delete(bluge.Identifier(name(id)))
		}
	}
	analyzers := map[string]*ident.Analyzer{}
	for {
		texts, err := p.store.Texts(ctx, at.revision, until, batchSize)
		if err != nil {
			return err
		}
		for _, t := range texts {
			if analyzers[t.Language] == nil {
				analyzers[t.Language] = ident.NewAnalyzer(t.Language)
			}
			terms := bluge.NewTextField(field(t.Language), " ").WithAnalyzer(analyzed(analyzers[t.Language].Terms(t.Text)))
			batch.Insert(bluge.NewDocument(name(t.ID)).AddField(terms))
			at.revision = t.ID
		}
		if len(texts) < batchSize {
			at.revision = until
		}
		value := fmt.Appendf(nil, markForm, at.epoch, at.analysis, at.revision)
		batch.Update(bluge.Identifier(markID), bluge.NewDocument(markID).AddField(bluge.NewStoredOnlyField(markID, value)))
		if err := w.Batch(batch); err != nil || at.revision == until {
			return err
		}
		batch = index.NewBatch()
	}
}

// analyzed hands Bluge terms that are already made.
type analyzed []string

func (terms analyzed) Analyze([]byte) analysis.TokenStream {
	terms = append(terms, everyTerm)
	tokens, stream := make([]analysis.Token, len(terms)), make(analysis.TokenStream, len(terms))
	for i, term := range terms {
		tokens[i].Term, stream[i] = []byte(term), &tokens[i]
	}
	return stream
}

// open checks the files and opens them. Bluge does not: damage changes its
// results silently, or ends the process.
func (p *postings) open() (*snapshot, error) {
	if err := p.verify("*.snp"); err != nil {
		return nil, err
	}
	if err := p.verify("*.seg"); err != nil {
		return nil, err
	}
	reader, err := index.OpenReader(p.config())
	if err != nil {
		return nil, err
	}
	s := &snapshot{reader: reader}
	if err := s.measure(); err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	return s, nil
}

// measure reads the mark, and the count and mean length of the chunks.
func (s *snapshot) measure() error {
	err := s.each("_id", markID, nil, func(number uint64, _, _ int) {
		_ = s.reader.VisitStoredFields(number, func(_ string, value []byte) bool {
			_, err := fmt.Sscanf(string(value), markForm, &s.mark.epoch, &s.mark.analysis, &s.mark.revision)
			return err != nil
		})
	})
	fields, _ := s.reader.Fields()
	var numbers uint64
	for _, name := range fields {
		err = errors.Join(err, s.each(name, everyTerm, nil, func(number uint64, _, length int) {
			s.chunks++
			s.mean += float64(length)
			numbers = max(numbers, number+1)
		}))
	}
	s.mean /= float64(max(s.chunks, 1))
	s.ids = make([]atomic.Int64, numbers)
	return err
}

// verify checks the CRC-32 that ends each file. Files never change, so each is read once.
func (p *postings) verify(pattern string) error {
	entries, err := os.ReadDir(p.dir())
	for _, entry := range entries {
		info, err := entry.Info()
		if ok, _ := filepath.Match(pattern, entry.Name()); !ok || err != nil || p.verified[entry.Name()].Equal(info.ModTime()) {
			continue
		}
		f, err := os.Open(filepath.Join(p.dir(), entry.Name()))
		if err != nil {
			return err
		}
		sum := crc32.NewIEEE()
		var want uint32
		_, err = io.CopyN(sum, f, info.Size()-4)
		if err = errors.Join(err, binary.Read(f, binary.BigEndian, &want), f.Close()); err != nil || want != sum.Sum32() {
			return fmt.Errorf("%s is damaged", entry.Name())
		}
		p.verified[entry.Name()] = info.ModTime()
	}
	return err
}

// sweep deletes older snapshots, and the segments that they or a killed writer left behind.
func (p *postings) sweep(s *snapshot) {
	live := map[string]bool{}
	for _, segment := range s.reader.Segments() {
		live[fmt.Sprintf("%012x.seg", segment.ID())] = true
	}
	entries, _ := os.ReadDir(p.dir())
	newest := true
	for _, entry := range slices.Backward(entries) {
		ext := filepath.Ext(entry.Name())
		if ext == ".snp" && newest {
			newest = false
		} else if ext == ".snp" || ext == ".seg" && !live[entry.Name()] {
			_ = os.Remove(filepath.Join(p.dir(), entry.Name()))
			delete(p.verified, entry.Name())
		}
	}
}
