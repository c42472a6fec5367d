package retrieval

import "pinpoint/internal/ident"

// The weight of an identifier says how surely the question is about it. Its shape
// puts it on this ladder (match.go), its setting scales it (resolve.go), and
// lacking a definition lowers it (absent.go). The heaviest become the subjects.
// Only the order of the rungs and their ratios matter; `bot eval` judges a change.
const (
	certain  = 1.0  // a code
	decisive = 0.9  // a long flag. From here up a definition settles a question of any length
	named    = 0.85 // work_mem, pool.max_idle
	likely   = 0.8  // a name in separate or hyphenated words
	letter   = 0.76 // -v
	figure   = 0.75 // 23505
	camel    = 0.72 // GitHub, if undefined. Below this the searches must bear a definition out
	possible = 0.7  // a rare word, or any in quotes
	capital  = 0.6  // an everyday word with a capital that the sentence does not call for
	sure     = 0.55 // the least weight of a subject
	aside    = 0.5  // a name that a long post only passes by
	release  = 0.4  // v2.14.1
	hint     = 0.3  // an everyday word that the docs happen to define: it only votes

	doubt = 0.75 // the factor for a name that the docs only mention, or define in a phrase
)

// shapeWeight is the weight of a defined token of each kind.
var shapeWeight = [...]float64{
	ident.Word: hint, ident.Number: figure, ident.Hyphenated: hint, ident.Quoted: possible, ident.Version: release,
	ident.Code: certain, ident.Flag: decisive, ident.Dotted: named, ident.Name: named,
}

// The lengths of a question, in words with content.
const (
	brief  = 3 // beside an identifier, in a question that is about nothing else
	terse  = 2 * brief
	chatty = 3 * brief
)
