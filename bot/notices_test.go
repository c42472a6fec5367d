package bot

import (
	"errors"
	"testing"
	"time"

	"pinpoint/bot/slacktest"
)

func TestAskersAreToldOnceUnderTodaysRules(t *testing.T) {
	w := start(t)
	open, direct := w.Mention("C1", "U1", "PGX-4013?"), w.Direct("U2", "PGX-4013?")
	w.Mention("C2", "U3", "PGX-4013?")
	w.Direct("U4", "PGX-4013?")
	w.settle()
	w.Reply(open, "U1", "so what is PGX-4013?")
	w.says("PGX-4013")
	w.ChangeUser("U4", slacktest.User{Guest: true})
	w.Join("C2", "U4")
	w.Settle()
	w.ingest("new", map[string]string{"new.md": "# New\n\n## PGX-4013\n\nThe queue is full.\n"})
	w.ok(w.app.Replay(t.Context()))
	w.ok(w.bot.queueNotices(t.Context())) // beside the bot's own round, as a second replica would
	want := map[place]bool{{"C1", open.TS}: true, {direct.Channel, direct.TS}: true, {slacktest.DM("U3"), ""}: true}
	for _, told := range w.settle() {
		if w.holds(told.Shown(), "docs now answer", "The queue is full"); !want[place{told.Channel, told.Thread}] {
			t.Errorf("a notice too many at %s %s", told.Channel, told.Thread)
		}
		delete(want, place{told.Channel, told.Thread})
	}
	if len(want) > 0 {
		t.Errorf("no notice at %v", want)
	}
}

func TestAdminsGetOneDigestAndOneAlert(t *testing.T) {
	w := prepare(t)
	w.app.Log.Now = func() time.Time { return daysAgo(7) }
	w.start().Mention("C1", "U1", "PGX-4013?")
	w.Direct("U2", "PGX-7777?")
	w.settle()
	w.stop()
	w.Wait("the old socket to close", func() bool { return w.Sockets() == 0 })
	w.app.Log.Now, w.config.AdminChannel = time.Now, "CADMIN"
	w.ok(w.start().bot.queueDigest(t.Context()))
	if digest := w.says("2 questions, 2 misses", "`PGX-4013` · 1 person", "(asked in private)", "!7777"); digest.Channel != "CADMIN" {
		t.Errorf("the digest went to %s", digest.Channel)
	}
	w.failOnce(map[string]slacktest.Fault{"chat.postMessage": {Status: 500, After: true}})
	for range 6 {
		w.ok(w.app.Log.Attempt(t.Context(), "the sync of docs", errors.New("secret detail")))
		w.ok(w.bot.queueAlerts(t.Context()))
	}
	w.says("the sync of docs", "!secret detail")
}

func TestTheShortcutOffersAReplyForApproval(t *testing.T) {
	w := start(t)
	q := w.Mention("C1", "U1", "what is PGX-4013?")
	w.says("PGX-4013")
	reply := w.Reply(q, "U2", "The queue is full; see <https://wiki.io/q|the runbook>.")
	w.SetUser("UG", slacktest.User{Guest: true})
	w.Shortcut(reply, "UG", offerShortcut)
	w.says("only full members")
	w.Shortcut(q, "U1", offerShortcut)
	w.says("nothing I can offer")
	w.Shortcut(reply, "U1", offerShortcut)
	w.says("once a reviewer has approved")
	offers, err := w.app.Log.Curations(t.Context())
	if w.ok(err); len(offers) != 1 || !offers[0].Pending {
		t.Fatalf("offers: %+v", offers)
	}
	w.holds(offers[0].Subject+offers[0].Author+offers[0].Text, "PGX-4013", "Name of U2", "[the runbook](https://wiki.io/q)")
}
