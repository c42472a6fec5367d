package retrieval

import (
	"encoding/binary"
	"flag"
	"os"
	"strings"
	"testing"

	"pinpoint/internal/model"
)

var update = flag.Bool("update", false, "write elsewhere.f32 again")

func TestTheVectorsOfElsewhereAreTheEmbedders(t *testing.T) {
	embedder, err := model.OpenEmbedder(t.Context(), model.Spec{})
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile("elsewhere.txt")
	if err != nil {
		t.Fatal(err)
	}
	var data []byte
	for topic := range strings.Lines(string(text)) {
		v, err := embedder.Query(t.Context(), strings.TrimSpace(topic))
		if err != nil {
			t.Fatal(err)
		}
		if data, _ = binary.Append(data, binary.LittleEndian, v); !*update && stray(v) < 0.995 {
			t.Errorf("no vector for %q; run with -update", topic)
		}
	}
	if *update {
		err = os.WriteFile("elsewhere.f32", data, 0o644)
	}
	if err != nil || !*update && len(data) != len(elsewhere) {
		t.Errorf("%d bytes for %d (%v); run with -update", len(elsewhere), len(data), err)
	}
}
