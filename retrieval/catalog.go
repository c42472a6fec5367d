package retrieval

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
	"pinpoint/internal/store"
)

// A page is a document as the catalogue knows it.
type page struct {
	store.Entry
	defs []definition // in the order of chunks
}

// A definition is a chunk that defines a name.
type definition struct {
	corpus.Name
	chunk int64
	page  *page
}

// A catalog knows where each identifier is defined.
type catalog struct {
	turn sync.Mutex // held while reading the store
	mu   sync.RWMutex
	view
	names map[string][]*definition // by ident.Key
	short map[string][]*definition // by the key of a tail, or by the bare number of a code
}

// A view is the pages at one revision. It is never changed.
type view struct {
	head      store.Head
	pages     []*page // by id
	chunks    int
	languages []string
	lexicons  *sync.Map // by scope
}

// pageOf returns the page of a chunk, or nil if it is gone.
func (v view) pageOf(chunk int64) *page {
	i, _ := slices.BinarySearchFunc(v.pages, chunk, func(p *page, id int64) int { return cmp.Compare(p.ID, id) })
	if i == 0 || chunk > v.pages[i-1].ID+v.pages[i-1].Chunks {
		return nil
	}
	return v.pages[i-1]
}

// defsOf returns what a chunk of the page defines.
func (p *page) defsOf(chunk int64) []definition {
	find := func(d definition, id int64) int { return cmp.Compare(d.chunk, id) }
	from, _ := slices.BinarySearchFunc(p.defs, chunk, find)
	to, _ := slices.BinarySearchFunc(p.defs, chunk+1, find)
	return p.defs[from:to]
}

// catchUp returns the view at head or later.
func (c *catalog) catchUp(ctx context.Context, s *store.Store, head store.Head) (view, error) {
	c.turn.Lock()
	defer c.turn.Unlock()
	if c.head.Epoch == head.Epoch && c.head.Revision >= head.Revision {
		return c.view, nil
	}
	head, added, gone, err := s.Catalog(ctx, c.head)
	if err != nil {
		return view{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.head.Epoch != head.Epoch {
		c.view, c.names, c.short = view{}, map[string][]*definition{}, map[string][]*definition{}
	}
	dead := map[*page]bool{}
	for _, span := range gone {
		if p := c.pageOf(span.ID + 1); p != nil && span.Chunks > 0 {
			dead[p], c.chunks = true, c.chunks-int(p.Chunks)
		}
	}
	c.forget(dead)
	c.lexicons = new(sync.Map)
	c.head, c.pages = head, slices.DeleteFunc(slices.Clone(c.pages), func(p *page) bool { return dead[p] })
	for _, entry := range added {
		c.learn(entry)
	}
	return c.view, nil
}

func (c *catalog) learn(entry store.Entry) {
	p := &page{Entry: entry}
	for chunk, name := range entry.Defines {
		p.defs = append(p.defs, definition{name, chunk, p})
	}
	for i := range p.defs {
		d := &p.defs[i]
		key := ident.Key(d.Text)
		c.names[key] = append(c.names[key], d)
		for _, key := range shortKeys(d.Text) {
			c.short[key] = append(c.short[key], d)
		}
	}
	c.pages, c.chunks = append(c.pages, p), c.chunks+int(p.Chunks)
	if !slices.Contains(c.languages, p.Language) {
		c.languages = append(slices.Clip(c.languages), p.Language)
	}
}

func (c *catalog) forget(dead map[*page]bool) {
	if len(dead) == 0 {
		return
	}
	for _, m := range []map[string][]*definition{c.names, c.short} {
		for key, defs := range m {
			if m[key] = slices.DeleteFunc(defs, func(d *definition) bool { return dead[d.page] }); len(m[key]) == 0 {
				delete(m, key)
			}
		}
	}
}

// shortKeys returns the keys by which people shorten a name: max_idle for pool.max_idle, 4012 for PGX-4012.
func shortKeys(text string) []string {
	var keys []string
	switch ident.KindOf(text) {
	case ident.Dotted:
		for _, tail := range ident.Tails(text) {
			keys = append(keys, ident.Key(tail))
		}
	case ident.Code:
		if prefix, number := ident.Family(text); prefix != "" && len(number) >= 3 {
			keys = append(keys, number)
		}
	}
	return keys
}

// lookup returns the definitions in scope under a key, by full name or by a shorter one.
func (c *catalog) lookup(key string, short bool, scope corpus.Scope) []*definition {
	c.mu.RLock()
	defer c.mu.RUnlock()
	m := c.names
	if short {
		m = c.short
	}
	var defs []*definition
	for _, d := range m[key] {
		if scope.Has(d.page.Source) {
			defs = append(defs, d)
		}
	}
	return defs
}
