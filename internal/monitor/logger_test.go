package monitor

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
)

func TestLoggerMasksSecrets(t *testing.T) {
	for _, asJSON := range []bool{false, true} {
		var out strings.Builder
		logger := Logger(&out, asJSON, slog.LevelWarn)
		logger.Info("too low")
		logger.Warn("a sync failed", "error", errors.New("cannot reach postgres://me:Zx81kQm2Vb7L@db/docs"), "header", "Authorization: Bearer Rt5Yc3Hn9DwQ4pLk8Vs2")
		for text, want := range map[string]bool{"cannot reach": true, "too low": false, "Zx81kQm2Vb7L": false, "Rt5Yc3Hn9D": false} {
			if strings.Contains(out.String(), text) != want {
				t.Errorf("%q should be there: %v; got %s", text, want, &out)
			}
		}
	}
}
