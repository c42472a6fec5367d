package retrieval

import (
	_ "embed"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/tphakala/simd/f32"
)

// elsewhere.txt is what people also ask in a work chat. A lay description of a
// symptom is as far from a manual as these are, so distance alone cannot refuse
// them; but it is far from these too. Docs that are about one of them still win.
//
// elsewhere holds their vectors by the default embedder, which spares each start 25 ms.
//
//go:generate go test -run Elsewhere -update
//go:embed elsewhere.f32
var elsewhere []byte

var topics = sync.OnceValue(func() []float32 {
	all := make([]float32, len(elsewhere)/4)
	_, _ = binary.Decode(elsewhere, binary.LittleEndian, all)
	return all
})

// stray returns the cosine of a question to the nearest topic of elsewhere.
func stray(question []float32) (cosine float64) {
	for topic := range slices.Chunk(topics(), len(question)) {
		cosine = max(cosine, float64(f32.DotProduct(question, topic)))
	}
	return cosine
}
