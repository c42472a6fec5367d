package ident

import (
	"maps"
	"slices"
	"sync"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/finnish"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/hungarian"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/norwegian"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/swedish"
	"github.com/blevesearch/snowballstem/turkish"
	"github.com/blugelabs/bluge/analysis"
	"github.com/blugelabs/bluge/analysis/lang/ar"
	"github.com/blugelabs/bluge/analysis/lang/da"
	"github.com/blugelabs/bluge/analysis/lang/de"
	"github.com/blugelabs/bluge/analysis/lang/en"
	"github.com/blugelabs/bluge/analysis/lang/es"
	"github.com/blugelabs/bluge/analysis/lang/fi"
	"github.com/blugelabs/bluge/analysis/lang/fr"
	"github.com/blugelabs/bluge/analysis/lang/hu"
	"github.com/blugelabs/bluge/analysis/lang/it"
	"github.com/blugelabs/bluge/analysis/lang/nl"
	"github.com/blugelabs/bluge/analysis/lang/no"
	"github.com/blugelabs/bluge/analysis/lang/pt"
	"github.com/blugelabs/bluge/analysis/lang/ro"
	"github.com/blugelabs/bluge/analysis/lang/ru"
	"github.com/blugelabs/bluge/analysis/lang/sv"
	"github.com/blugelabs/bluge/analysis/lang/tr"
)

type language struct {
	stem func(*snowballstem.Env) bool
	stop func() analysis.TokenMap
}

func newLanguage(stem func(*snowballstem.Env) bool, stop func() analysis.TokenMap) language {
	return language{stem, sync.OnceValue(stop)}
}

var languages = map[string]language{
	"ar":   newLanguage(arabic.Stem, ar.StopWords),
	"da":   newLanguage(danish.Stem, da.StopWords),
	"de":   newLanguage(german.Stem, de.StopWords),
	"en":   newLanguage(english.Stem, en.StopWords),
	"es":   newLanguage(spanish.Stem, es.StopWords),
	"fi":   newLanguage(finnish.Stem, fi.StopWords),
	"fr":   newLanguage(french.Stem, fr.StopWords),
	"hu":   newLanguage(hungarian.Stem, hu.StopWords),
	"it":   newLanguage(italian.Stem, it.StopWords),
	"nl":   newLanguage(dutch.Stem, nl.StopWords),
	"no":   newLanguage(norwegian.Stem, no.StopWords),
	"pt":   newLanguage(portuguese.Stem, pt.StopWords),
	"ro":   newLanguage(romanian.Stem, ro.StopWords),
	"ru":   newLanguage(russian.Stem, ru.StopWords),
	"sv":   newLanguage(swedish.Stem, sv.StopWords),
	"tr":   newLanguage(turkish.Stem, tr.StopWords),
	"none": newLanguage(func(*snowballstem.Env) bool { return false }, analysis.NewTokenMap),
}

// Languages returns the settings for stemming and stop words. Any script is searchable under each.
func Languages() []string { return slices.Sorted(maps.Keys(languages)) }
