package logs

import (
	"slices"
	"strings"
	"unicode"

	"pinpoint/internal/corpus"
	"pinpoint/internal/ident"
)

// A Diagnosis explains a cause to a reviewer.
type Diagnosis struct {
	Cause        corpus.Cause
	Name, Remedy string
}

// Diagnoses returns every cause.
func Diagnoses() []Diagnosis {
	return []Diagnosis{
		{corpus.NotInDocs, "Not in the docs", "No page that the asker may see has this identifier. Add one, or write an answer."},
		{corpus.OnlyMentioned, "Mentioned, never defined", "Pages mention it, but none defines it. Give it a heading or a table row, or write an answer."},
		{corpus.NotRetrieved, "Defined, not retrieved", "The docs define it, but the search did not return that passage. Try the question to see the ranks."},
		{corpus.NotCited, "Retrieved, not cited", "The definition was found, but the answer did not use it. It may not cover what was asked."},
		{corpus.FailedChecks, "Failed its checks", "The LLM wrote something that the passages do not support, so its answer was withheld."},
		{corpus.NothingRelevant, "Nothing relevant", "No passage was close enough. Add a page in the askers' words, or write an answer."},
		{corpus.VotedDown, "Voted down", "Someone found the answer unhelpful. Read their comment and the cited page."},
		{corpus.HandedOver, "Handed to a human", "The asker wanted a person. The reply in the thread may make a good answer."},
		{corpus.BackendError, "Back-end error", "The LLM, a model or the database failed. Run bot doctor."},
		{corpus.Vanished, "Definition vanished", "People ask about it, and a sync removed its definition. Restore the page, or write an answer."},
		{corpus.StaleAnswer, "Curated answer is stale", "The docs on its subject changed, so it now ranks below them. Save it again, or delete it."},
	}
}

// Explain returns the diagnosis of a cause, whose Name is empty if there is no such cause.
func Explain(cause corpus.Cause) Diagnosis {
	for _, d := range Diagnoses() {
		if d.Cause == cause {
			return d
		}
	}
	return Diagnosis{Cause: cause}
}

// maxSubjects keeps one pasted list from flooding the queue.
const maxSubjects = 10

// subjects returns the identifiers that a question is about, each once.
func subjects(e *corpus.Entry) []corpus.Identifier {
	var ids []corpus.Identifier
	for _, id := range e.Identifiers {
		same := func(other corpus.Identifier) bool { return ident.Key(other.Text) == ident.Key(id.Text) }
		if id.Subject && len(ids) < maxSubjects && !slices.ContainsFunc(ids, same) {
			ids = append(ids, id)
		}
	}
	return ids
}

func has(e *corpus.Entry, kind corpus.FaultKind) bool {
	return slices.ContainsFunc(e.Faults, func(f corpus.Fault) bool { return f.Kind == kind })
}

// diagnose returns a question's misses, blaming the earliest stage that failed.
func diagnose(e *corpus.Entry) []corpus.Miss {
	var undefined, unretrieved, uncited []corpus.Miss
	for _, id := range subjects(e) {
		var retrieved, cited bool
		for _, h := range e.Hits {
			if h.Defines != "" && ident.Key(h.Defines) == ident.Key(id.Text) {
				retrieved, cited = true, cited || h.Cited
			}
		}
		switch {
		case id.Status == corpus.Unknown:
			undefined = append(undefined, About(id.Text, true, corpus.NotInDocs))
		case id.Status == corpus.Mentioned:
			undefined = append(undefined, About(id.Text, true, corpus.OnlyMentioned))
		case !retrieved:
			unretrieved = append(unretrieved, About(id.Text, true, corpus.NotRetrieved))
		case !cited:
			uncited = append(uncited, About(id.Text, true, corpus.NotCited))
		}
	}
	if first := Cited(*e); corpus.IsCurated(first.Source) && first.Heading != corpus.StaleHeading && e.Hits[0].Cited && e.Hits[0].Defines == "" {
		unretrieved, uncited = nil, nil // a reviewer has answered this very question
		undefined = slices.DeleteFunc(undefined, func(m corpus.Miss) bool { return m.Cause == corpus.OnlyMentioned })
	}
	found := e.Outcome == corpus.Answered || e.Outcome == corpus.Quoted
	switch {
	case len(undefined) > 0:
		return undefined
	case e.Outcome == "" || has(e, corpus.FaultLLM) || !found && has(e, corpus.FaultModel):
		return blame(e, corpus.BackendError)
	case len(unretrieved) > 0:
		return unretrieved
	case has(e, corpus.FaultCheck):
		return blame(e, corpus.FailedChecks)
	case len(uncited) > 0:
		return uncited
	case !found:
		return blame(e, corpus.NothingRelevant)
	}
	return nil
}

// blame files a cause under each of a question's identifiers, or else under its words.
func blame(e *corpus.Entry, cause corpus.Cause) (misses []corpus.Miss) {
	for _, id := range subjects(e) {
		misses = append(misses, About(id.Text, true, cause))
	}
	if misses == nil {
		return []corpus.Miss{About(e.Text, false, cause)}
	}
	return misses
}

// About returns a miss about an identifier, or about a question in words.
func About(subject string, identifier bool, cause corpus.Cause) corpus.Miss {
	label := clip(strings.Join(strings.Fields(subject), " "), 240)
	if identifier {
		return corpus.Miss{Key: ident.Key(label), Label: label, Cause: cause}
	}
	words := strings.FieldsFunc(strings.ToLower(label), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) })
	return corpus.Miss{Key: "?" + strings.Join(words, " "), Label: label, Cause: cause}
}
