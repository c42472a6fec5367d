package web

import (
	"fmt"

	"pinpoint/internal/store"
)

// The plot area, in the units of the charts' viewBox.
const left, width, bottom, height = 36, 312, 96, 88

// A chart is the geometry of the questions and of the miss rate, week by week.
type chart struct {
	Weeks           []column
	Total, Rate     int // over all weeks; the rate in per cent
	MaxSum, MaxRate int // the tops of the axes
	Lines           [2]string
}

type column struct {
	Label  string
	Tick   bool // the axis shows its label
	X      int
	Series [2]point // with an identifier, and in words
}

type point struct {
	store.Tally
	Name               string
	Rate               int
	BarY, BarH, PointY int
}

func percent(t store.Tally) int { return (200*t.Misses + t.Questions) / max(2*t.Questions, 1) }

// ceiling returns a round number that is at least n.
func ceiling(n int) int {
	step := 2
	for scale := 10; scale < n; scale *= 10 {
		step = scale
	}
	return max((n+step-1)/step*step, 2)
}

func plot(weeks []store.Week) chart {
	var c chart
	var all store.Tally
	for _, w := range weeks {
		c.MaxSum = max(c.MaxSum, ceiling(w.Identifier.Questions+w.Words.Questions))
		c.MaxRate = max(c.MaxRate, 10, ceiling(percent(w.Identifier)), ceiling(percent(w.Words)))
	}
	pen := [2]string{"M", "M"}
	for i, w := range weeks {
		col := column{Label: w.Start.Format("2 Jan"), Tick: (len(weeks)-1-i)%3 == 0, X: left + width*(2*i+1)/(2*len(weeks))}
		top := bottom
		for s, t := range []store.Tally{w.Identifier, w.Words} {
			all.Questions, all.Misses = all.Questions+t.Questions, all.Misses+t.Misses
			p := point{Tally: t, Name: []string{"identifier", "natural"}[s], Rate: percent(t), BarH: (height*t.Questions + c.MaxSum - 1) / c.MaxSum}
			top -= p.BarH
			p.BarY, p.PointY = top, bottom-height*p.Rate/c.MaxRate
			col.Series[s] = p
			if t.Questions == 0 {
				pen[s] = "M" // a week without questions has no rate
				continue
			}
			c.Lines[s] += fmt.Sprintf("%s%d %d", pen[s], col.X, p.PointY)
			pen[s] = "L"
		}
		c.Weeks = append(c.Weeks, col)
	}
	c.Total, c.Rate = all.Questions, percent(all)
	return c
}
