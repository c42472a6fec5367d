package model

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
	"sync/atomic"

	openai "github.com/sashabaranov/go-openai"
)

const (
	remoteBatch = 64
	// remoteBytes stands in for a window, which servers do not tell: about 512 tokens.
	remoteBytes = 1600
)

// A remoteEmbedder uses a server's /embeddings.
type remoteEmbedder struct {
	name           string
	query, passage string // prefixes
	server         *server
	client, hasty  *openai.Client // for passages, and for a question, which is tried only twice
	batch          atomic.Int64   // the most texts that the server is thought to take
	width          atomic.Int64   // of the first vector seen
	patience
}

func newRemoteEmbedder(spec Spec) (Embedder, error) {
	if spec.Name == "" {
		return nil, errors.New("an embedding server needs the name of its model: set BOT_EMBED_MODEL")
	}
	s := newServer(spec.URL, spec.Key)
	if err := s.check(); err != nil {
		return nil, err
	}
	s.attempts, s.maxReply = 5, 64<<20
	hasty := *s
	hasty.attempts = 2
	e := &remoteEmbedder{name: spec.Name, server: s, client: s.client(), hasty: hasty.client()}
	e.query, e.passage = knownPrefixes(spec.Name)
	e.batch.Store(remoteBatch)
	return e, nil
}

// knownPrefixes returns what a family of models was trained to see before a
// text. Servers do not add it, and these models' files do not state it.
func knownPrefixes(name string) (query, passage string) {
	name = strings.ToLower(name[strings.LastIndexAny(name, `/\`)+1:])
	switch {
	case strings.HasPrefix(strings.TrimPrefix(name, "multilingual-"), "e5-") && !strings.Contains(name, "instruct"):
		return "query: ", "passage: "
	case strings.HasPrefix(name, "nomic-embed-text"):
		return "search_query: ", "search_document: "
	case strings.HasPrefix(name, "bge-") && strings.Contains(name, "-en"), strings.HasPrefix(name, "mxbai-embed-large"):
		return "Represent this sentence for searching relevant passages: ", ""
	}
	return "", ""
}

func (e *remoteEmbedder) ID() string { return "server:" + e.name + prefixID(e.query, e.passage) }

func prefixID(query, passage string) string {
	if query+passage == "" {
		return ""
	}
	return fmt.Sprintf(" %q %q", query, passage)
}

func (e *remoteEmbedder) Fits(text string) bool { return len(text) <= remoteBytes }

func (e *remoteEmbedder) Query(ctx context.Context, text string) ([]float32, error) {
	return e.ask(ctx, func(ctx context.Context) ([]float32, error) {
		vectors, err := e.embed(ctx, e.hasty, e.query, []string{cut(text, remoteBytes)})
		if err != nil {
			return nil, err
		}
		return vectors[0], nil
	})
}

func (e *remoteEmbedder) Passages(ctx context.Context, texts []string) ([][]float32, error) {
	return e.embed(ctx, e.client, e.passage, texts)
}

// embed halves a batch that the server refuses, since limits on it are not
// published, and at last halves a single text that is too long.
func (e *remoteEmbedder) embed(ctx context.Context, client *openai.Client, prefix string, texts []string) ([][]float32, error) {
	inputs := make([]string, len(texts))
	for i, text := range texts {
		inputs[i] = cmp.Or(prefix+text, " ") // an empty input is refused
	}
	var all [][]float32
	for size := int(e.batch.Load()); len(inputs) > 0; {
		n := min(size, len(inputs))
		vectors, err := e.request(ctx, client, inputs[:n])
		r, refused := errors.AsType[*refusal](err)
		tooLong := errors.Is(err, ErrTooLong)
		switch {
		case err == nil:
			all, inputs, size = append(all, vectors...), inputs[n:], int(e.batch.Load())
		case tooLong && n > 1:
			size = n / 2
		case tooLong && len(inputs[0]) > 100:
			inputs[0] = cut(inputs[0], len(inputs[0])*3/4)
		case refused && n > 1 && (r.status == http.StatusBadRequest || r.status == http.StatusUnprocessableEntity):
			size = n / 2
			e.batch.Store(int64(size))
		default:
			e.batch.Store(remoteBatch) // the size was not the trouble
			return nil, fmt.Errorf("embed with %s: %w", e.name, err)
		}
	}
	return all, nil
}

func (e *remoteEmbedder) request(ctx context.Context, client *openai.Client, inputs []string) ([][]float32, error) {
	resp, err := client.CreateEmbeddings(ctx, openai.EmbeddingRequestStrings{Input: inputs, Model: openai.EmbeddingModel(e.name)})
	if err != nil {
		return nil, err
	}
	if len(resp.Data) != len(inputs) {
		return nil, fmt.Errorf("the server returned %d vectors for %d texts", len(resp.Data), len(inputs))
	}
	vectors := make([][]float32, len(inputs))
	for _, item := range resp.Data {
		if item.Index < 0 || item.Index >= len(vectors) || vectors[item.Index] != nil {
			return nil, errors.New("the server numbered its vectors wrongly")
		}
		if err := normalise(item.Embedding); err != nil {
			return nil, err
		}
		width := int64(len(item.Embedding))
		if !e.width.CompareAndSwap(0, width) && e.width.Load() != width {
			return nil, fmt.Errorf("the server returned a vector of width %d after one of %d", width, e.width.Load())
		}
		vectors[item.Index] = item.Embedding
	}
	return vectors, nil
}

// normalise scales v to length 1.
func normalise(v []float32) error {
	var sum float64
	for _, x := range v {
		sum += float64(x) * float64(x)
	}
	if sum == 0 || math.IsNaN(sum) || math.IsInf(sum, 0) {
		return errors.New("the model returned a vector that is empty, zero or not a number")
	}
	scale := 1 / math.Sqrt(sum)
	for i, x := range v {
		v[i] = float32(float64(x) * scale)
	}
	return nil
}

// cut returns at most n bytes of text, in whole characters.
func cut(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return strings.ToValidUTF8(text[:n], "")
}

// A remoteReranker uses a server's /rerank, as Jina and Cohere define it.
type remoteReranker struct {
	name   string
	server *server
	patience
}

func newRemoteReranker(spec Spec) (Reranker, error) {
	s := newServer(strings.TrimSuffix(strings.TrimRight(spec.URL, "/"), "/rerank"), spec.Key)
	if err := s.check(); err != nil {
		return nil, err
	}
	return &remoteReranker{name: spec.Name, server: s}, nil
}

func (r *remoteReranker) Rerank(ctx context.Context, question string, passages []string) ([]float32, error) {
	if len(passages) == 0 {
		return nil, nil
	}
	return r.ask(ctx, func(ctx context.Context) ([]float32, error) { return r.rerank(ctx, question, passages) })
}

// rerank shortens the texts while the server finds them too long: one long pair fails the whole call.
func (r *remoteReranker) rerank(ctx context.Context, question string, passages []string) ([]float32, error) {
	for limit := 2 * remoteBytes; ; limit /= 2 {
		documents := make([]string, len(passages))
		for i, p := range passages {
			documents[i] = cut(p, limit)
		}
		scores, err := r.request(ctx, cut(question, limit/2), documents)
		if err == nil {
			return scores, nil
		}
		if !errors.Is(err, ErrTooLong) || limit <= remoteBytes/4 {
			return nil, fmt.Errorf("rerank on the server: %w", err)
		}
	}
}

func (r *remoteReranker) request(ctx context.Context, question string, documents []string) ([]float32, error) {
	body, err := json.Marshal(struct {
		Model     string   `json:"model,omitempty"`
		Query     string   `json:"query"`
		Documents []string `json:"documents"`
	}{r.name, question, documents})
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.server.url+"/rerank", bytes.NewReader(body))
	if err != nil {
		return nil, withoutURL(err)
	}
	req.Header.Set("Content-Type", "application/json")
	if r.server.key != "" {
		req.Header.Set("Authorization", "Bearer "+r.server.key)
	}
	resp, err := r.server.Do(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	type result struct {
		Index int
		Score *float32 `json:"relevance_score"`
	}
	var reply struct{ Results, Data []result }
	if err := json.NewDecoder(resp.Body).Decode(&reply); err != nil {
		return nil, fmt.Errorf("read the scores: %w", err)
	}
	results := append(reply.Results, reply.Data...)
	if len(results) != len(documents) {
		return nil, fmt.Errorf("the server returned %d scores for %d passages", len(results), len(documents))
	}
	scores, seen := make([]float32, len(documents)), make([]bool, len(documents))
	for _, item := range results {
		if item.Index < 0 || item.Index >= len(scores) || seen[item.Index] || item.Score == nil {
			return nil, errors.New("the server left a passage without a score")
		}
		scores[item.Index], seen[item.Index] = *item.Score, true
	}
	return scores, nil
}
