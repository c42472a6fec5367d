package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"pinpoint/bot"
	"pinpoint/internal/api"
	"pinpoint/internal/app"
	"pinpoint/internal/mcp"
	"pinpoint/internal/monitor"
	"pinpoint/internal/web"
)

func serveCommand(s *settings) *cobra.Command {
	var docs string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the Slack bot, the HTTP API and the review page",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s.modelWait = 10 * time.Second
			return s.with(cmd.Context(), func(a *app.App) error { return serve(cmd.Context(), s, a, docs) })
		},
	}
	cmd.Flags().StringVar(&docs, "docs", "", "add this `source` first")
	return cmd
}

// serve runs each part until a signal comes or one of them fails.
func serve(ctx context.Context, s *settings, a *app.App, docs string) error {
	if err := web.CheckListen(s.listen, s.adminToken, s.slack.ByHTTP()); err != nil {
		return err
	}
	parts, ctx := errgroup.WithContext(ctx)
	if err := watch(ctx, parts, a, docs, s.syncEvery); err != nil {
		return err
	}
	mux := http.NewServeMux()
	m := monitor.New(a, version())
	if b, err := startSlack(ctx, parts, mux, a, s.slack); err != nil {
		return err
	} else if b != nil {
		m.Slack = b.Connected
	}
	mux.HandleFunc("GET /healthz", m.Alive)
	mux.HandleFunc("GET /readyz", m.Ready)
	mux.Handle("GET /metrics", web.Guard(s.adminToken, m.Metrics()))
	mux.Handle("/mcp", web.Guard(s.adminToken, api.Limit(s.apiRate, mcp.Handler(a, version()))))
	mux.Handle("/v1/", web.Guard(s.adminToken, api.Limit(s.apiRate, api.New(a))))
	mux.Handle("/", web.Guard(s.adminToken, web.New(a)))

	parts.Go(func() error { m.Warm(ctx); return nil })
	parts.Go(func() error { a.Tend(ctx, s.retention); return nil })
	parts.Go(func() error { return listen(ctx, a, s.listen, mux) })
	return parts.Wait()
}

// startSlack runs the Slack bot as a part of serve. It returns nil if Slack is not set up.
func startSlack(ctx context.Context, parts *errgroup.Group, mux *http.ServeMux, a *app.App, c bot.Config) (*bot.Bot, error) {
	if !c.Enabled() {
		a.Logger.Info("SLACK_BOT_TOKEN is not set, so serving HTTP alone; `bot manifest` starts the Slack set-up")
		return nil, nil
	}
	b, err := bot.New(a, c)
	if err != nil {
		return nil, err
	}
	mux.Handle("POST "+bot.EventsPath, b.Handler())
	parts.Go(func() error { return b.Run(ctx) })
	return b, nil
}

func listen(ctx context.Context, a *app.App, address string, handler http.Handler) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("cannot listen (%w); set BOT_LISTEN to a free address such as 127.0.0.1:8081", err)
	}
	a.Logger.Info("listening", "url", "http://"+listener.Addr().String())
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	if err := server.Shutdown(drain); errors.Is(err, context.DeadlineExceeded) {
		return server.Close()
	}
	return nil
}
