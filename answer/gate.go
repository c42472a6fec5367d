package answer

import (
	"math"
	"slices"

	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
)

// subjects returns the identifiers that a question is about, of the given statuses.
func subjects(ids []corpus.Identifier, statuses ...corpus.Status) []corpus.Identifier {
	return slices.DeleteFunc(slices.Clone(ids), func(id corpus.Identifier) bool {
		return !id.Subject || !slices.Contains(statuses, id.Status)
	})
}

// evidence returns the hits that an answer may rest on. A passage that speaks
// of a twin could mislead, so it stays only if it may be all there is on the asked code.
func evidence(r corpus.Result) []corpus.Hit {
	asked := subjects(r.Identifiers, corpus.Defined, corpus.Mentioned, corpus.Unknown)
	hits := slices.DeleteFunc(slices.Clone(r.Hits), func(h corpus.Hit) bool {
		if h.Defines != "" || len(asked) == 0 {
			return false
		}
		own, twin := names(h.Text, asked)
		return twin && (!own || r.Hits[0].Defines != "")
	})
	// Where the docs have the very identifier, what merely resembles a short question is noise.
	on := slices.DeleteFunc(slices.Clone(hits), func(h corpus.Hit) bool {
		own, _ := names(h.Text, asked)
		return h.Defines == "" && !own
	})
	if len(on) > 0 && r.Fit.Words <= 6 {
		return on
	}
	return hits
}

// names reports whether a text holds any of the identifiers, and any code that is a twin of one.
func names(text string, ids []corpus.Identifier) (own, twin bool) {
	for t := range ident.Scan(ident.Fold(text)) {
		key := ident.Key(t.Text)
		for _, id := range ids {
			own = own || key == ident.Key(id.Text) || slices.Contains(ident.Tails(t.Text), id.Text)
			twin = twin || t.Kind == ident.Code && ident.IsCode(id.Text) && ident.Twins(t.Text, id.Text)
		}
	}
	return own, twin
}

// refusal returns the outcome of a question that the passages cannot answer, or "".
func refusal(r corpus.Result, passages []corpus.Hit) corpus.Outcome {
	outcome := lacking(r)
	switch {
	case len(passages) == 0:
		return outcome
	case len(subjects(r.Identifiers, corpus.Defined, corpus.Mentioned)) > 0:
		return ""
	case outcome == corpus.UnknownIdentifier && !described(r, passages):
		return outcome
	case !relevant(r, passages):
		return outcome
	}
	return ""
}

// lacking returns the outcome for a question that has no answer.
func lacking(r corpus.Result) corpus.Outcome {
	if len(subjects(r.Identifiers, corpus.Unknown)) > 0 && len(subjects(r.Identifiers, corpus.Defined, corpus.Mentioned)) == 0 {
		return corpus.UnknownIdentifier
	}
	return corpus.NotFound
}

// described reports whether the words around an unknown identifier clearly lead to a passage by themselves.
func described(r corpus.Result, passages []corpus.Hit) bool {
	bar := 3.0 // a few words, such as "build failed", match many passages fairly well
	switch code := slices.ContainsFunc(subjects(r.Identifiers, corpus.Unknown), func(id corpus.Identifier) bool { return ident.IsCode(id.Text) }); {
	case r.Fit.Words > 15 && !code: // a long post is not about a class in its trace
		bar = -4
	case r.Fit.Words > 10:
		bar = 0
	}
	return r.Fit.Words > 4 && slices.ContainsFunc(passages, func(h corpus.Hit) bool { return h.Ranks.Rerank > 0 && h.Scores.Rerank > bar })
}

// relevant reports whether the docs are about the question at all. The
// cross-encoder can say yes but hardly no, since it scores symptoms in lay words
// as low as small talk. The margin is on the default embedder's scale.
func relevant(r corpus.Result, passages []corpus.Hit) bool {
	logit := math.Inf(-1)
	for _, h := range passages {
		if h.Ranks.Rerank > 0 {
			logit = max(logit, h.Scores.Rerank)
		}
	}
	switch {
	case logit > -4:
		return true
	case r.Fit.Stray > 0:
		return r.Fit.Near-0.6*r.Fit.Stray > 0.26
	case math.IsInf(logit, -1):
		return slices.ContainsFunc(passages, func(h corpus.Hit) bool { return h.Ranks.BM25 > 0 })
	}
	return logit > -10.5
}
