package bot

import (
	"fmt"
	"strings"
	"testing"

	"pinpoint/bot/slacktest"
	"pinpoint/internal/corpus"
	"pinpoint/internal/store"
)

// privately checks that an employee's question in a channel is answered by DM alone.
func (w *workspace) privately(channel string) {
	w.Helper()
	w.Mention(channel, "U1", "PGX-4012")
	if a := w.says(about4012, "<#"+channel+">"); a.Channel != slacktest.DM("U1") {
		w.Errorf("internal docs were posted in %s", a.Channel)
	}
}

func (w *workspace) openly(channel string) {
	w.Helper()
	w.Mention(channel, "U1", "PGX-4012")
	if a := w.says(about4012); a.Channel != channel {
		w.Errorf("the answer went to %s", a.Channel)
	}
}

func TestWhereOthersMayReadOnlyEmployeesAreAnsweredAndPrivately(t *testing.T) {
	w := start(t)
	w.SetUser("UG", slacktest.User{Guest: true})
	w.SetUser("UX", slacktest.User{Outsider: true})
	w.SetChannel("CS", slacktest.Channel{Shared: true})
	w.SetChannel("CG", slacktest.Channel{Members: []string{"U1", "UG"}})
	w.failOnce(map[string]slacktest.Fault{"chat.postMessage": {Status: 500, After: true}})
	w.privately("CS")
	w.privately("CG")
	w.Direct("U1", "how do I fix it?")
	w.says("pool.max_size")
	for _, q := range [][2]string{{"CS", "UX"}, {"CG", "UG"}, {slacktest.DM("UG"), "UG"}, {slacktest.DM("UX"), "UX"}} {
		w.Mention(q[0], q[1], "PGX-4013")
		w.says(refusalText, "!PGX")
	}
	for _, method := range []string{"conversations.info", "conversations.members"} {
		w.SetFault(func(called string) slacktest.Fault {
			return map[string]slacktest.Fault{method: {Error: "missing_scope"}}[called]
		})
		w.privately("C1")
	}
	w.SetFault(func(called string) slacktest.Fault {
		return map[string]slacktest.Fault{"users.info": {Error: "user_not_found"}}[called]
	})
	w.Direct("U7", "PGX-4012")
	w.says(failureText)
}

func TestMembersAreCachedAndKeptCurrentByEvents(t *testing.T) {
	w := start(t)
	var members []string
	for i := range 2000 {
		members = append(members, fmt.Sprint("U", i))
		w.SetUser(members[i], slacktest.User{})
	}
	w.SetChannel("C1", slacktest.Channel{Members: members})
	lookUps := func() int {
		return w.Calls("users.info") + w.Calls("users.list") + w.Calls("conversations.members") + w.Calls("conversations.info")
	}
	w.openly("C1")
	first := lookUps()
	w.Join("C1", "U5")
	if w.openly("C1"); first > 30 || lookUps() != first {
		t.Errorf("%d look-ups, then %d in all", first, lookUps())
	}
	w.ChangeUser("U1999", slacktest.User{Guest: true})
	w.privately("C1")
	w.ChangeUser("U1999", slacktest.User{})
	w.openly("C1")
	w.SetUser("UG", slacktest.User{Guest: true})
	w.Join("C1", "UG")
	w.privately("C1")
	w.openly("C2")
	w.SetChannel("C2", slacktest.Channel{Shared: true}) // only the question's envelope tells
	w.privately("C2")
}

func TestAClickIsNotAnsweredInAChannelThatWasJustShared(t *testing.T) {
	w := start(t)
	w.openly("C1")
	w.SetChannel("C1", slacktest.Channel{Shared: true}) // its event is missed
	w.Mention("C1", "U1", "PGX-4013")
	w.Click(w.says("PGX-4012"), "U1", "PGX-4012")
	if a := w.says(about4012); a.Channel != slacktest.DM("U1") {
		t.Errorf("internal docs were posted in %s", a.Channel)
	}
}

func TestAGuestWhoJoinsDuringTheAnswerDoesNotSeeIt(t *testing.T) {
	w := prepare(t)
	release := w.heldLLM()
	w.start().SetUser("UG", slacktest.User{Guest: true})
	w.Mention("C1", "U1", "PGX-4012")
	w.waitForLLM()
	w.Join("C1", "UG")
	w.Settle()
	if release(); w.says("The pool is full").Channel != slacktest.DM("U1") {
		t.Error("the guest saw the answer")
	}
}

func TestAdminsOpenAndLimitChannels(t *testing.T) {
	w := start(t)
	w.ingest("faq", map[string]string{"faq.md": "# FAQ\n\n## FAQ-100\n\nTurn it off and on.\n"})
	w.ok(w.app.Store.EditSource(t.Context(), "faq", func(s *corpus.Source) { s.Public = true }))
	w.SetUser("UX", slacktest.User{Outsider: true})
	w.SetChannel("CS", slacktest.Channel{Shared: true})
	w.ok(SetChannel(t.Context(), w.app.Store, store.Channel{ID: "CS", Guests: true}, nil))
	w.ok(SetChannel(t.Context(), w.app.Store, store.Channel{ID: "CE", Guests: true}, nil)) // its guests are yet to come
	w.ok(SetChannel(t.Context(), w.app.Store, store.Channel{ID: "GL", Sources: []string{"faq"}}, []string{"faq"}))
	for range 2 {
		w.Event(object{"type": "channel_id_changed", "old_channel_id": "GL", "new_channel_id": "CL"})
		w.Settle()
	}
	for _, q := range [][2]string{{"CS", "UX"}, {"CS", "U1"}, {"CE", "U1"}, {"CL", "U1"}} {
		w.Mention(q[0], q[1], "FAQ-100")
		if a := w.says("off and on"); a.Channel != q[0] {
			t.Errorf("the answer went to %s", a.Channel)
		}
		w.Mention(q[0], q[1], "PGX-4012")
		w.says("!"+about4012, "!PGX-4021", "!Gateway")
	}
	for _, bad := range []store.Channel{{ID: "#support"}, {ID: "C1", Sources: []string{"fqa"}}, {ID: "C1", Humans: "@oncall"}} {
		if SetChannel(t.Context(), w.app.Store, bad, bad.Sources) == nil {
			t.Errorf("accepted %+v", bad)
		}
	}
}

func TestALimitedChannelGetsCuratedAnswersOnlyByName(t *testing.T) {
	w := start(t)
	w.ingest("faq", map[string]string{"faq.md": "# FAQ\n\n## FAQ-100\n\nTurn it off and on.\n"})
	for code, public := range map[string]bool{"BIL-100": false, "BIL-200": true} {
		_, err := w.app.Curate(t.Context(), corpus.Curation{Subject: code, Text: "Waive the fee.", Author: "Support", Public: public})
		w.ok(err)
	}
	for _, c := range []struct {
		guests                    bool
		sources, internal, public string
	}{
		{false, "faq", "!Waive", "!Waive"},
		{true, "faq", "!Waive", "!Waive"},
		{false, "faq curated", "Waive", "Waive"},
		{true, "faq curated", "!Waive", "Waive"},
		{true, "", "!Waive", "Waive"},
	} {
		names := strings.Fields(c.sources)
		w.ok(SetChannel(t.Context(), w.app.Store, store.Channel{ID: "C1", Guests: c.guests, Sources: names}, names))
		w.Mention("C1", "U1", "BIL-100")
		w.says(c.internal)
		w.Mention("C1", "U1", "BIL-200")
		w.says(c.public)
	}
}
