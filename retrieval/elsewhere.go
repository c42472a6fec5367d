package retrieval

import (
	"context"

	"github.com/tphakala/simd/f32"

	"pinpoint/internal/model"
)

// elsewhere is what people also ask in a work chat. A lay description of a
// symptom is as far from a manual as these are, so distance alone cannot refuse
// them; but it is far from these too. Docs that are about one of them still win.
var elsewhere = []string{
	"Holidays, vacation days, sick leave and time off.",
	"Salary, payroll, benefits, insurance and pensions.",
	"Expenses, reimbursement, invoices and purchasing at work.",
	"Hiring, interviews, promotion and performance reviews.",
	"The office building: desks, meeting rooms, parking, keys and opening hours.",
	"Office equipment is broken: printer, laptop, phone, chair.",
	"Meetings, calendars, team events and who is on duty.",
	"Which colleague or manager is responsible, and who to contact.",
	"Lunch, coffee, restaurants and snacks.",
	"Cooking and baking recipes.",
	"Travel, flights, hotels, visas and directions.",
	"The weather forecast.",
	"Sports, games, scores and fitness.",
	"Films, music, books, jokes and poems.",
	"Health, doctors and medicine.",
	"Family, friends, gifts, parties and pets.",
	"Home, garden, car and bicycle repairs.",
	"Money, banks, loans, taxes and share prices.",
	"News, politics, history and geography.",
	"Languages and translation.",
	"Spreadsheets, slides, photo editing and video calls.",
	"Shopping and product recommendations.",
}

// stray returns the cosine of a question to the nearest topic of elsewhere.
func (b *background) stray(ctx context.Context, embedder model.Embedder, question []float32) (cosine float64, err error) {
	b.Lock()
	defer b.Unlock()
	for _, topic := range elsewhere[len(b.topics):] {
		v, err := embedder.Query(ctx, topic) // Passages would queue behind an ingest
		if err != nil {
			return 0, err
		}
		b.topics = append(b.topics, v)
	}
	for _, v := range b.topics {
		cosine = max(cosine, float64(f32.DotProduct(question, v)))
	}
	return cosine, nil
}
