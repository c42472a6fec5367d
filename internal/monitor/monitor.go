// Package monitor lets operators watch a server: probes, Prometheus metrics and
// the log. None of them shows the text of a question, or a secret.
package monitor

import (
	"context"
	"encoding/json"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"pinpoint/internal/app"
	"pinpoint/internal/corpus"
)

const patience = 2 * time.Second // with the store, in a probe or a scrape

// A Monitor watches an App.
type Monitor struct {
	// Slack, if set before serving, reports whether events can arrive.
	Slack func() bool

	app                       *app.App
	warm                      atomic.Bool
	registry                  *prometheus.Registry
	questions, faults, tokens *prometheus.CounterVec
	seconds                   *prometheus.HistogramVec
}

// New returns a monitor that observes the App's questions from now on.
func New(a *app.App, version string) *Monitor {
	m := &Monitor{app: a, registry: prometheus.NewRegistry()}
	with := promauto.With(m.registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m.questions = counter("pinpoint_questions_total", "Questions asked.", "via", "type", "outcome")
	m.faults = counter("pinpoint_faults_total", "Failures despite which a question was answered.", "kind")
	m.tokens = counter("pinpoint_llm_tokens_total", "Tokens of the LLM's answers.", "kind")
	m.seconds = with.NewHistogramVec(prometheus.HistogramOpts{Name: "pinpoint_stage_seconds", Help: "Time in each stage of a question, and in total.",
		Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 180}}, []string{"stage"})
	with.NewGauge(prometheus.GaugeOpts{Name: "pinpoint_build_info", Help: "The running version.", ConstLabels: prometheus.Labels{"version": version}}).Set(1)
	m.registry.MustRegister(prometheus.CollectorFunc(m.state), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	a.Observe = m.observe
	return m
}

func (m *Monitor) observe(q corpus.Question, a corpus.Answer, err error) {
	kind, outcome := "natural", string(a.Outcome)
	if len(a.Identifiers) > 0 && a.Identifiers[0].Subject {
		kind = "identifier"
	}
	if err != nil {
		outcome = "error"
	}
	m.questions.WithLabelValues(q.Origin.Via, kind, outcome).Inc()
	m.seconds.WithLabelValues("total").Observe(a.MS / 1000)
	for stage, ms := range a.Stages {
		m.seconds.WithLabelValues(stage).Observe(ms / 1000)
	}
	line := []any{"via", q.Origin.Via, "type", kind, "outcome", outcome, "ms", a.MS}
	var faults []corpus.FaultKind // their details may quote the question
	for _, f := range a.Faults {
		m.faults.WithLabelValues(string(f.Kind)).Inc()
		faults = append(faults, f.Kind)
	}
	if faults != nil {
		line = append(line, "faults", faults)
	}
	m.tokens.WithLabelValues("prompt").Add(float64(max(a.Tokens[0], 0)))
	m.tokens.WithLabelValues("output").Add(float64(max(a.Tokens[1], 0)))
	m.app.Logger.Info("question", line...)
}

// state reads the gauges at each scrape. Those of the store are the same on every replica.
func (m *Monitor) state(out chan<- prometheus.Metric) {
	gauge := func(name, help string, value float64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("pinpoint_"+name, help, nil, labels), prometheus.GaugeValue, value)
	}
	one := map[bool]float64{true: 1}
	if m.Slack != nil {
		gauge("slack_connected", "Whether Slack's events can arrive.", one[m.Slack()], nil)
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	depth, err := m.app.Store.InboxDepth(ctx)
	if gauge("store_up", "Whether the store answers.", one[err == nil], nil); err != nil {
		return
	}
	gauge("inbox_depth", "Slack messages that wait or are being answered.", float64(depth), nil)
	sources, _ := m.app.Store.Sources(ctx)
	for _, s := range sources {
		labels := prometheus.Labels{"source": s.Name}
		gauge("sync_failing", "Whether a source's latest sync failed.", one[s.Error != ""], labels)
		if !s.Synced.IsZero() {
			gauge("sync_age_seconds", "Time since a source's last good sync.", time.Since(s.Synced).Seconds(), labels)
		}
	}
}

// Metrics returns the handler for Prometheus.
func (m *Monitor) Metrics() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// Warm loads the index. The server is not ready until that is done.
func (m *Monitor) Warm(ctx context.Context) {
	m.app.Index.Warm(ctx)
	m.warm.Store(true)
}

// Alive answers as long as the process serves. It asks nothing of the store or Slack, which no restart would mend.
func (m *Monitor) Alive(w http.ResponseWriter, _ *http.Request) {
	probe(w, map[string]bool{"alive": true})
}

// Ready says whether each part can take a question. It needs no token, so it gives no causes.
func (m *Monitor) Ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	parts := map[string]bool{"store": m.app.Store.Ping(ctx) == nil, "index": m.warm.Load()}
	if m.Slack != nil {
		parts["slack"] = m.Slack()
	}
	probe(w, parts)
}

func probe(w http.ResponseWriter, parts map[string]bool) {
	w.Header().Set("Content-Type", "application/json")
	for _, ok := range parts {
		if !ok {
			w.WriteHeader(http.StatusServiceUnavailable)
			break
		}
	}
	_ = json.NewEncoder(w).Encode(parts)
}
