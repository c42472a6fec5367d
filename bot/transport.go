package bot

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"
)

// listen receives by Socket Mode. The library redials a socket that is cut or falls silent.
func (b *Bot) listen(parent context.Context) error {
	client := socketmode.New(b.api.Client, socketmode.OptionPingInterval(b.config.silence))
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancelCause(parent)
	defer stop(nil)
	running.Go(func() { stop(socketError(client.RunContext(ctx))) })
	// What is not acknowledged, Slack sends again.
	settle := func(err error, envelopes ...string) {
		b.warn("cannot store an event", err)
		for i := 0; i < len(envelopes) && err == nil; i++ {
			err = client.AckCtx(ctx, envelopes[i], nil)
		}
	}
	for {
		var batch []socketmode.Event
		select {
		case <-ctx.Done():
			if parent.Err() != nil {
				return nil
			}
			return context.Cause(ctx)
		case e := <-client.Events:
			batch = append(batch, e)
		}
		// A burst shares one transaction, and so one wait for the disk.
		for range len(client.Events) {
			batch = append(batch, <-client.Events)
		}
		var envelopes []string
		var payloads []json.RawMessage
		for _, e := range batch {
			switch data := e.Data.(type) {
			case *slack.ConnectingEvent:
				b.connected.Store(false)
			case *socketmode.ConnectedEvent:
				b.connected.Store(true)
			case *slack.ConnectionErrorEvent:
				if refusesSocket(data.ErrorObj) { // the library would try for ever
					return socketError(data.ErrorObj)
				}
				b.warn("will try again", socketError(data.ErrorObj))
			case *socketmode.ErrorBadMessage: // too new for the library, but not for us
				_ = json.Unmarshal(data.Message, &e.Request)
			}
			switch r := e.Request; {
			case e.Type == socketmode.EventTypeHello: // each connection gets a share of the events
				b.logger.Info("connected to Slack", "connections", r.NumConnections)
			case r == nil || r.EnvelopeID == "":
			case r.Type == socketmode.RequestTypeInteractive:
				running.Go(func() { settle(b.interact(ctx, r.Payload), r.EnvelopeID) })
			default:
				envelopes, payloads = append(envelopes, r.EnvelopeID), append(payloads, r.Payload)
			}
		}
		settle(b.receive(ctx, payloads...), envelopes...)
	}
}

const maxRequest = 1 << 20

// Handler serves the Events API and interactivity at EventsPath. Slack signs
// its requests, so it needs no other guard; with no signing secret it refuses all.
func (b *Bot) Handler() http.Handler { return http.HandlerFunc(b.serveHTTP) }

func (b *Bot) serveHTTP(w http.ResponseWriter, r *http.Request) {
	const unsigned = "the request is not signed with SLACK_SIGNING_SECRET, or is more than five minutes old"
	verifier, err := slack.NewSecretsVerifier(r.Header, b.config.SigningSecret)
	if err != nil {
		http.Error(w, unsigned, http.StatusUnauthorized)
		return
	}
	body, err := io.ReadAll(io.TeeReader(http.MaxBytesReader(w, r.Body, maxRequest), &verifier))
	if err != nil {
		http.Error(w, "the request is cut off or larger than 1 MiB", http.StatusRequestEntityTooLarge)
		return
	}
	if verifier.Ensure() != nil {
		http.Error(w, unsigned, http.StatusUnauthorized)
		return
	}
	var verification struct{ Challenge string }
	switch _ = json.Unmarshal(body, &verification); {
	case verification.Challenge != "":
		w.Header().Set("Content-Type", "text/plain")
		_, _ = io.WriteString(w, verification.Challenge)
	case b.self.Load() == nil:
		http.Error(w, "not signed in to Slack yet", http.StatusServiceUnavailable)
	case strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded"):
		form, _ := url.ParseQuery(string(body))
		err = b.interact(r.Context(), []byte(form.Get("payload")))
	default:
		err = b.receive(r.Context(), body)
	}
	if err != nil {
		b.warn("cannot store an event", err)
		http.Error(w, "cannot store the event", http.StatusServiceUnavailable)
	}
}
