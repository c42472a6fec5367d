package monitor

import (
	"io"
	"log/slog"

	"pinpoint/internal/secret"
)

// Logger writes key=value lines, or JSON. An error may quote another server, so secrets are masked in every value.
func Logger(w io.Writer, asJSON bool, level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if _, failure := a.Value.Any().(error); failure || a.Value.Kind() == slog.KindString {
			return slog.String(a.Key, secret.Mask(a.Value.String()))
		}
		return a
	}}
	if asJSON {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}
