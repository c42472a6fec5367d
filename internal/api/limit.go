package api

import (
	"fmt"
	"math"
	"net/http"

	"golang.org/x/time/rate"
)

// DefaultRate is in requests a second.
const DefaultRate = 200

const (
	maxBody    = 1 << 20
	maxRunning = 128
	burst      = 10 // seconds' worth of requests that may come at once
)

// Limit refuses requests that are too large or too many. Callers share one
// token, so they share the limits; Slack's questions are not counted.
func Limit(perSecond float64, next http.Handler) http.Handler {
	limiter := rate.NewLimiter(rate.Limit(perSecond), int(math.Ceil(perSecond*burst)))
	running := make(chan struct{}, maxRunning)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength > maxBody {
			tooLarge(w)
			return
		}
		if !limiter.Allow() {
			w.Header().Set("Retry-After", fmt.Sprintf("%.0f", math.Ceil(1/perSecond)))
			fail(w, http.StatusTooManyRequests, fmt.Sprintf("there are more than %v requests a second; slow down, or raise BOT_API_RATE", perSecond))
			return
		}
		select {
		case running <- struct{}{}:
			defer func() { <-running }()
			http.MaxBytesHandler(next, maxBody).ServeHTTP(w, r)
		default:
			w.Header().Set("Retry-After", "1")
			fail(w, http.StatusTooManyRequests, fmt.Sprintf("%d requests are running; wait for some to end", maxRunning))
		}
	})
}

func tooLarge(w http.ResponseWriter) {
	fail(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than %d MB; send the lines that matter", maxBody>>20))
}
