package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pinpoint/ingest/format"
)

// note adds an outcome to the report, and reports whether its page is to be stored now.
func (r *run) note(o outcome) bool {
	path, report := o.page.Path, &r.report
	skip := func(reason string) { report.Skipped = append(report.Skipped, Skip{path, reason}) }
	switch {
	case o.err != nil:
		r.failed[path] = printable(o.err.Error())
		skip("it cannot be read (" + r.failed[path] + ")")
		return false
	case o.skip != "":
		skip(o.skip)
		return false
	case r.seen[path]:
		skip("another file has the same path")
		return false
	}
	r.seen[path] = true
	reason := o.page.Skip
	if o.same {
		reason = r.old[path].Skip
	}
	if reason != "" {
		skip(reason)
	}
	switch had := r.hadText(path); {
	case o.same && had:
		report.Unchanged = append(report.Unchanged, path)
	case o.same:
	case !indexed(reason):
		if had {
			r.blank = append(r.blank, o.page)
			return false
		}
	case had:
		report.Changed = append(report.Changed, path)
	default:
		report.Added = append(report.Added, path)
	}
	return true
}

func (r *run) hadText(path string) bool {
	old, ok := r.old[path]
	return ok && indexed(old.Skip)
}

// indexed reports whether a page has text despite what was skipped of it.
func indexed(skip string) bool {
	return skip == "" || strings.HasPrefix(skip, format.ErrPartial.Error())
}

// sweep removes what is gone, but only on the word of a source that was listed
// to its end and still has something to read.
func (r *run) sweep(ctx context.Context, walkErr error) error {
	report, failed := &r.report, r.failed
	var gone, lost, kept []string
	for path := range r.old {
		switch blocked := under(failed, path); {
		case r.seen[path]:
		case blocked == "":
			if gone = append(gone, path); r.hadText(path) {
				lost = append(lost, path)
			}
		case r.hadText(path):
			kept = append(kept, blocked)
		}
	}
	for _, p := range r.blank {
		lost = append(lost, p.Path)
	}
	empty := len(report.Added)+len(report.Changed)+len(report.Unchanged) == 0
	switch {
	case walkErr != nil:
		report.Error = printable(walkErr.Error())
	case len(kept) > 0:
		first := slices.Min(kept)
		report.Error = fmt.Sprintf("cannot read %s in %s (%s), so %d of its documents stay as they were; restore access and sync again", first, r.source.Location, failed[first], len(kept))
	case empty && len(lost) > 0:
		report.Error = fmt.Sprintf("%s has nothing to read any more, so its documents were kept; restore it, or run `bot sources remove %s`", r.source.Location, r.source.Name)
	case empty:
		report.Error = fmt.Sprintf("%s has no readable documents; check the location, the patterns and the reasons for skipped files", r.source.Location)
	}
	if walkErr != nil || empty || len(gone)+len(r.blank) == 0 {
		return nil
	}
	if r.held = r.hold; r.held {
		return nil
	}
	slices.Sort(lost)
	report.Removed = lost
	return errors.Join(r.Store.Put(ctx, r.blank...), r.Store.Remove(ctx, r.source.Name, gone...))
}

// under returns the path, or the folder above it, that is among the failed; or "".
func under(failed map[string]string, path string) string {
	for ; path != ""; path = path[:strings.LastIndex(strings.TrimSuffix(path, "/"), "/")+1] {
		if _, ok := failed[path]; ok {
			break
		}
	}
	return path
}
