package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"golang.org/x/term"

	"pinpoint/ingest"
)

// A bar shows the progress of a sync on standard error: as one line that is
// redrawn on a terminal, and as a line now and then when piped.
type bar struct {
	start, next time.Time
	width       int // of the terminal; 0 without one
	drawn       bool
	embedding   bool
}

func newBar() *bar {
	b := &bar{start: time.Now()}
	b.width, _, _ = term.GetSize(int(os.Stderr.Fd()))
	b.next = b.start.Add(300 * time.Millisecond) // a sync with nothing to do stays quiet
	return b
}

func (b *bar) show(p ingest.Progress) {
	total := p.Embedded + p.Pending
	// The first batch of a long backlog may take a while, so its start is always shown.
	starts := p.Source == "" && !b.embedding && p.Pending > 500
	if b.embedding = p.Source == ""; time.Now().Before(b.next) && !starts || p.Source == "" && p.Pending == 0 {
		return
	}
	line := fmt.Sprintf("Reading %s: %s", p.Source, english.Plural(p.Files, "file", ""))
	if p.Source == "" {
		line = fmt.Sprintf("Embedding %s of %s", humanize.Comma(int64(p.Embedded)), english.Plural(total, "passage", ""))
		if p.Embedded > 0 {
			line += fmt.Sprintf(", %v left", (time.Since(b.start) / time.Duration(p.Embedded) * time.Duration(p.Pending)).Round(time.Second))
		}
	}
	if b.width == 0 {
		fmt.Fprintln(os.Stderr, line)
		b.next = time.Now().Add(5 * time.Second)
		return
	}
	if p.Source == "" {
		const cells = 24
		full := cells * p.Embedded / total
		line = strings.Repeat("█", full) + strings.Repeat("░", cells-full) + " " + line
	}
	fmt.Fprintf(os.Stderr, "\r%.*s\x1b[K", b.width-1, line)
	b.next, b.drawn = time.Now().Add(80*time.Millisecond), true
}

func (b *bar) clear() {
	if b.drawn {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}

// describeSync groups skipped files by their reason, and names the first few of each unless verbose.
func describeSync(report ingest.Report, verbose bool, took time.Duration) string {
	var b strings.Builder
	list := func(title string, paths []string) {
		const few = 5
		if more := len(paths) - few; more > 1 && !verbose {
			paths = append(paths[:few:few], fmt.Sprintf("and %d more (`bot ingest --verbose` lists them)", more))
		}
		if len(paths) > 0 {
			b.WriteString("  " + title + ":\n    " + strings.Join(paths, "\n    ") + "\n")
		}
	}
	for _, r := range report.Sources {
		fmt.Fprintf(&b, "%s: %d added, %d changed, %d removed, %d unchanged, %d skipped\n",
			r.Source, len(r.Added), len(r.Changed), len(r.Removed), len(r.Unchanged), len(r.Skipped))
		if verbose {
			list("added", r.Added)
			list("unchanged", r.Unchanged)
		}
		list("changed", r.Changed)
		list("removed", r.Removed)
		var reasons []string
		skipped := map[string][]string{}
		for _, s := range r.Skipped {
			if skipped[s.Reason] == nil {
				reasons = append(reasons, s.Reason)
			}
			skipped[s.Reason] = append(skipped[s.Reason], s.Path)
		}
		// A large site has a reason for each redirect; the commonest ones matter.
		slices.SortStableFunc(reasons, func(x, y string) int { return len(skipped[y]) - len(skipped[x]) })
		for i, reason := range reasons {
			if i == 40 && !verbose {
				fmt.Fprintf(&b, "  and %s more (`bot ingest --verbose` lists them)\n", english.Plural(len(reasons)-i, "reason", ""))
				break
			}
			list("skipped, because "+reason, skipped[reason])
		}
	}
	if report.Embedded > 0 {
		fmt.Fprintf(&b, "Embedded %s; all took %v.\n", english.Plural(report.Embedded, "passage", ""), took.Round(100*time.Millisecond))
	}
	return b.String()
}
