// Package model holds the embedder, the reranker and the LLM client. The first
// two run inside the binary unless a server is named.
package model

import (
	"context"
	"io"
)

// The models used when a Spec names none.
const (
	DefaultEmbedder = "ibm-granite/granite-embedding-30m-english"
	DefaultReranker = "cross-encoder/ms-marco-MiniLM-L6-v2"
)

// DefaultEmbedderID is the ID of DefaultEmbedder, wherever its files are.
const DefaultEmbedderID = "local:3b1fcdc9c5eb33465117406b first 512"

// An Embedder turns texts into unit vectors. It is safe for concurrent use.
type Embedder interface {
	// ID changes whenever vectors would no longer compare with earlier ones.
	// It does not depend on the processor.
	ID() string
	// Fits reports whether a passage would be embedded whole.
	Fits(text string) bool
	// Passages embeds in bulk. It gives way to Query and Rerank.
	Passages(ctx context.Context, texts []string) ([][]float32, error)
	// Query embeds a question, cut to the window, with the least delay.
	Query(ctx context.Context, text string) ([]float32, error)
}

// A TokenCounter is an Embedder that knows its tokenizer, as local ones do.
type TokenCounter interface {
	// Tokens returns how many tokens the model reads for a passage.
	Tokens(text string) int
}

// A Reranker judges how well passages answer a question. It is safe for concurrent use.
type Reranker interface {
	// Rerank returns one score per passage, in the same order; higher is better.
	Rerank(ctx context.Context, question string, passages []string) ([]float32, error)
}

// A Spec says where a model is.
type Spec struct {
	Name     string    // a Hugging Face name, a folder, or a model at URL; empty for the default
	URL      string    // base URL of a server, with its /v1
	Key      string    // the server's API key
	Progress io.Writer // gets the progress of downloads; may be nil
	Float    bool      // run a local model in float32: slow, and meant as a reference
}

// OpenEmbedder readies an embedder, downloading it if need be.
func OpenEmbedder(ctx context.Context, spec Spec) (Embedder, error) {
	if spec.URL != "" {
		return newRemoteEmbedder(spec)
	}
	return openLocalEmbedder(ctx, spec)
}

// OpenReranker readies a reranker, downloading it if need be.
func OpenReranker(ctx context.Context, spec Spec) (Reranker, error) {
	if spec.URL != "" {
		return newRemoteReranker(spec)
	}
	return openLocalReranker(ctx, spec)
}
