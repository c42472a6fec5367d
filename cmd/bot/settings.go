package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/joho/godotenv"

	"pinpoint/bot"
	"pinpoint/internal/api"
	"pinpoint/internal/ident"
	"pinpoint/internal/model"
	"pinpoint/internal/monitor"
	"pinpoint/internal/text"
	"pinpoint/retrieval"
)

const defaultData = "pinpoint-data"

// settings are read once, from the environment and .env. Each is described in .env.example.
type settings struct {
	data, database     string
	listen, adminToken string
	embedder, reranker model.Spec
	llm                model.LLMConfig
	llmTimeout         time.Duration
	modelWait          time.Duration // of a question, for a model that is loading; 0 is without end
	syncEvery          time.Duration
	retention          time.Duration
	weights            retrieval.Weights
	apiRate            float64
	logger             *slog.Logger
	slack              bot.Config
}

func (s *settings) load() error {
	if err := loadDotEnv(); err != nil {
		return err
	}
	var known []string
	err := s.read(func(name string) string { known = append(known, name); return os.Getenv(name) })
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if meant := misspelt(name, known); meant != "" && os.Getenv(meant) == "" {
			fmt.Fprintf(os.Stderr, "warning: there is no setting %s; did you mean %s?\n", name, meant)
		}
	}
	return err
}

// misspelt returns the setting that a name is one slip away from. Other names may be anyone's.
func misspelt(name string, known []string) string {
	at := slices.IndexFunc(known, func(k string) bool { return ident.Distance(ident.Key(name), ident.Key(k), 1) <= 1 })
	if at < 0 || slices.Contains(known, name) {
		return ""
	}
	return known[at]
}

func (s *settings) read(getenv func(string) string) error {
	e := env{get: getenv}
	if s.data == "" { // the flag beats both settings
		s.data, s.database = cmp.Or(e.text("BOT_DATA"), defaultData), e.text("BOT_DATABASE_URL")
	}
	s.listen, s.adminToken = cmp.Or(e.text("BOT_LISTEN"), "127.0.0.1:8080"), e.text("BOT_ADMIN_TOKEN")
	s.llm = model.LLMConfig{
		Model: e.text("BOT_LLM_MODEL"), URL: e.url("OPENAI_BASE_URL"), Key: e.text("OPENAI_API_KEY"),
		Context: int(e.number("BOT_LLM_CONTEXT", 0)), MaxTokens: int(e.number("BOT_LLM_MAX_TOKENS", 0)),
	}
	if s.llm.MaxTokens >= cmp.Or(s.llm.Context, 4096) {
		e.err = cmp.Or(e.err, errors.New("BOT_LLM_MAX_TOKENS leaves no room for the docs; lower it, or raise BOT_LLM_CONTEXT to the model's window"))
	}
	s.llmTimeout = time.Duration(e.number("BOT_LLM_TIMEOUT", 0) * float64(time.Second))
	s.retention = time.Duration(min(e.number("BOT_RETENTION_DAYS", 0), 36500) * float64(24*time.Hour))
	s.syncEvery = time.Duration(min(e.number("BOT_SYNC_MINUTES", 60), 1e6) * float64(time.Minute))
	s.embedder, s.reranker = e.model("EMBED", s.llm), e.model("RERANK", s.llm)
	s.weights = retrieval.Weights{
		Identifier: e.number("BOT_WEIGHT_IDENTIFIER", retrieval.DefaultWeights.Identifier),
		Natural:    e.number("BOT_WEIGHT_NATURAL", retrieval.DefaultWeights.Natural),
	}
	s.apiRate, s.logger = e.number("BOT_API_RATE", api.DefaultRate), e.logger()
	s.slack = bot.Config{
		BotToken: e.text("SLACK_BOT_TOKEN"), AppToken: e.text("SLACK_APP_TOKEN"), SigningSecret: e.text("SLACK_SIGNING_SECRET"),
		APIURL: e.url("SLACK_API_URL"), AdminChannel: e.text("BOT_SLACK_ADMIN_CHANNEL"), Humans: e.text("BOT_SLACK_HUMANS"),
		Workers: int(e.number("BOT_SLACK_WORKERS", 0)),
	}
	return e.err
}

// loadDotEnv adds what .env sets to the environment, which wins.
func loadDotEnv() error {
	data, err := os.ReadFile(".env")
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot read .env (%w); check its permissions", err)
	}
	values, err := godotenv.Unmarshal(text.Decode(data))
	if _, nameless := values[""]; err != nil || nameless { // the library's error quotes the file, secrets and all
		return errors.New("cannot understand .env; write each line as NAME=value, and close every quote")
	}
	for name, value := range values {
		if name = strings.ToUpper(name); os.Getenv(name) == "" {
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	return err
}

// An env reads settings and keeps the first complaint.
type env struct {
	get func(string) string
	err error
}

func (e *env) text(name string) string { return strings.TrimSpace(e.get(name)) }

func (e *env) number(name string, fallback float64) float64 {
	if e.text(name) == "" {
		return fallback
	}
	n, err := strconv.ParseFloat(e.text(name), 64)
	if err != nil || !(n > 0 && n < 1e9) {
		e.err = cmp.Or(e.err, fmt.Errorf("%s is %q; set it to a number above zero", name, e.text(name)))
	}
	return n
}

func (e *env) url(name string) string {
	value := e.text(name)
	if u, err := url.Parse(value); value != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		e.err = cmp.Or(e.err, fmt.Errorf("%s is no web address; write it like http://localhost:11434/v1", name))
	}
	return value
}

// model reads BOT_EMBED_* or BOT_RERANK_*. The LLM's key goes only to the LLM's own server.
func (e *env) model(kind string, llm model.LLMConfig) model.Spec {
	spec := model.Spec{Name: e.text("BOT_" + kind + "_MODEL"), URL: e.url("BOT_" + kind + "_URL"), Key: e.text("BOT_" + kind + "_KEY"), Progress: os.Stderr}
	if strings.TrimSuffix(spec.URL, "/") == strings.TrimSuffix(cmp.Or(llm.URL, "https://api.openai.com/v1"), "/") {
		spec.Key = cmp.Or(spec.Key, llm.Key)
	}
	return spec
}

func (e *env) logger() *slog.Logger {
	var level slog.Level
	if level.UnmarshalText([]byte(cmp.Or(e.text("BOT_LOG_LEVEL"), "info"))) != nil {
		e.err = cmp.Or(e.err, fmt.Errorf("BOT_LOG_LEVEL is %q; set it to debug, info, warn or error", e.text("BOT_LOG_LEVEL")))
	}
	format := strings.ToLower(e.text("BOT_LOG_FORMAT"))
	if format != "" && format != "text" && format != "json" {
		e.err = cmp.Or(e.err, fmt.Errorf("BOT_LOG_FORMAT is %q; set it to text or json", format))
	}
	return monitor.Logger(os.Stderr, format == "json", level)
}
