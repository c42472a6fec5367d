package store_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"pinpoint/internal/corpus"
	"pinpoint/internal/store"
	"pinpoint/internal/store/storetest"
)

func numbered(n, chunks int) corpus.Page {
	p := corpus.Page{Source: "docs", Path: fmt.Sprint(n), Title: "Größe '$1' \\ 连接池"}
	for i := range chunks {
		p.Chunks = append(p.Chunks, corpus.Chunk{Text: fmt.Sprint("text ", n, i)})
	}
	return p
}

func backUp(t *testing.T, s *store.Store) []byte {
	t.Helper()
	var b bytes.Buffer
	if _, err := s.Backup(t.Context(), &b); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func TestBadBackupChangesNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		if err := s.Put(ctx, numbered(1, 450)); err != nil {
			t.Fatal(err)
		}
		good := backUp(t, s)
		if err := s.Put(ctx, numbered(2, 1)); err != nil {
			t.Fatal(err)
		}
		before, _ := s.Census(ctx)

		var other bytes.Buffer
		unzipped, _ := gzip.NewReader(bytes.NewReader(good))
		plain, _ := io.ReadAll(unzipped)
		zipped := gzip.NewWriter(&other)
		zipped.Header = unzipped.Header
		_, _ = zipped.Write(bytes.Replace(plain, []byte("001_documents"), []byte("009_documents"), 1))
		_ = zipped.Close()

		bad := map[string]string{"": "no Pinpoint backup", "some text": "no Pinpoint backup", other.String(): "another release"}
		for _, at := range []int{40, len(good) / 3, len(good) / 2, len(good) - 20, len(good) - 5} {
			flipped := slices.Clone(good)
			flipped[at] ^= 0x55
			bad[string(flipped)], bad[string(good[:at])] = "damaged", "damaged"
		}
		for data, want := range bad {
			if _, err := s.Restore(ctx, strings.NewReader(data)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%d bytes gave %v, want %q", len(data), err, want)
			}
			if after, err := s.Census(ctx); err != nil || !reflect.DeepEqual(after, before) {
				t.Fatalf("the store went from %+v to %+v (%v)", before, after, err)
			}
		}
		if _, err := s.Restore(ctx, bytes.NewReader(good)); err != nil {
			t.Fatal(err)
		}
		if after, _ := s.Census(ctx); after.Passages != 450 || after.Epoch == before.Epoch {
			t.Errorf("restored %+v over %+v", after, before)
		}
	})
}

func TestBackupDuringWritesIsWhole(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx, done, target := t.Context(), make(chan struct{}), storetest.SQLite(t)
		var wg sync.WaitGroup
		defer wg.Wait()
		defer close(done)
		wg.Go(func() {
			for i := 0; ; i++ {
				if err := s.Put(ctx, numbered(i%7, 1+i%5)); err != nil {
					t.Error(err)
				}
				select {
				case <-done:
					return
				default:
				}
			}
		})
		for range 8 {
			counts, err := target.Restore(ctx, bytes.NewReader(backUp(t, s)))
			if c, failed := target.Census(ctx); err != nil || failed != nil || c.Broken != nil || counts["names"] != counts["documents"] {
				t.Fatalf("restored %v, %+v (%v, %v)", counts, c, err, failed)
			}
		}
	})
}
