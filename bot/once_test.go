package bot

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"pinpoint/bot/slacktest"
	"pinpoint/internal/store"
)

func TestAMentionIsAnsweredInItsThreadAndADMInPlace(t *testing.T) {
	w := start(t)
	q := w.Mention("C1", "U1", "what does PGX-4012 mean?")
	if a := w.says(about4012, "!"+about4021, "errors/gateway.md", "updated ", "!Ask a human"); a.Channel != "C1" || a.Thread != q.TS {
		t.Errorf("the answer is at %s %s", a.Channel, a.Thread)
	}
	dm := w.Direct("U1", "PGX-4021")
	if a := w.says(about4021); a.Channel != dm.Channel || a.Thread != "" {
		t.Errorf("the answer is at %s %s", a.Channel, a.Thread)
	}
	if e := w.logged(q); e.Text != "what does PGX-4012 mean?" || e.User != "U1" || e.Private || !w.logged(dm).Private {
		t.Errorf("logged %+v", e)
	}
}

func TestTwinEventsInAnyOrderGetOneAnswer(t *testing.T) {
	w := prepare(t).llm(func(context.Context) string { return "The pool is full [1]." }).start()
	for order := range 3 {
		_, events := w.Store(post{Channel: "C1", User: "U1", Text: slacktest.At + "PGX-4012?"})
		if order == 1 {
			slices.Reverse(events)
		}
		var sending sync.WaitGroup
		for _, e := range events {
			if sending.Go(func() { w.Event(e) }); order < 2 {
				sending.Wait()
				w.Settle()
			}
		}
		sending.Wait()
		w.says("The pool is full")
	}
	if n := len(w.asked()); n != 3 {
		t.Errorf("%d calls of the LLM for 3 questions", n)
	}
}

func TestASlowAnswerIsAcknowledgedFirstAndNotRepeatedAfterARestart(t *testing.T) {
	w := prepare(t)
	release := w.heldLLM()
	w.start()
	_, events := w.Store(post{Channel: "C1", User: "U1", Text: slacktest.At + "PGX-4012?"})
	w.Event(events[0])
	w.waitForLLM()
	w.Event(events[0])
	if _, missed := w.Settle(); missed > 0 {
		t.Error("an acknowledgement waited for the answer")
	}
	w.Wait("a sign of work", func() bool { return w.Calls("reactions.add") > 0 })
	time.AfterFunc(100*time.Millisecond, release)
	w.stop() // drains
	if len(w.Posts()) != 1 || w.Calls("reactions.remove") != 1 {
		t.Fatalf("stopped with %d posts", len(w.Posts()))
	}
	w.Wait("the old socket to close", func() bool { return w.Sockets() == 0 })
	w.start().Event(events[0])
	w.says("The pool is full")

	w.stop()
	w.Wait("the old socket to close", func() bool { return w.Sockets() == 0 })
	w.Mention("C1", "U1", "PGX-4012 again?") // arrives only as a retry
	w.start().says("The pool is full")
}

func TestSlacksOwnChangesAndOtherBotsStartNoLoop(t *testing.T) {
	w := start(t)
	q := w.Direct("U1", "PGX-4012")
	a := w.says(about4012)
	w.Edit(a, a.Text) // a link preview
	w.Edit(q, q.Text)
	root := w.Mention("C1", "U1", "PGX-4012")
	w.says(about4012)
	w.Edit(root, root.Text) // its count of replies
	w.Say(post{Channel: "C1", Thread: root.TS, User: "U9", BotID: "B9", Text: slacktest.At + "PGX-4021?"})
	w.Say(post{Channel: "C1", Subtype: "bot_message", BotID: "B9", Text: slacktest.At + "PGX-4021?"})
	w.Say(post{Channel: "C1", Subtype: "channel_topic", User: "U1", Text: "ask " + slacktest.At})
	w.silent()
	if w.logged(a) != nil || w.Calls("chat.update") > 0 {
		t.Error("a change that was no edit was taken for a question")
	}
}

func TestAFailedPostIsNeitherLostNorDoubled(t *testing.T) {
	for name, fault := range map[string]slacktest.Fault{
		"stored, then 500":  {Status: 500, After: true},
		"stored, then lost": {Error: "internal_error", After: true},
		"500":               {Status: 500},
		"an empty 200":      {Status: 200},
		"blocks refused":    {Error: "msg_blocks_too_long"},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t)
			w.failOnce(map[string]slacktest.Fault{"chat.postMessage": fault})
			w.Direct("U1", "PGX-4012")
			w.says(about4012, "gateway.md")
		})
	}
}

func TestAFinalRefusalEndsTheJob(t *testing.T) {
	w := start(t)
	w.failOnce(map[string]slacktest.Fault{"chat.postMessage": {Error: "is_archived"}})
	w.Mention("C1", "U1", "PGX-4012")
	w.silent()
}

func TestRetryAfterHoldsBackItsMethodAlone(t *testing.T) {
	w := start(t)
	var posts []time.Time
	w.SetFault(func(method string) (f slacktest.Fault) {
		if method == "chat.postMessage" {
			if posts = append(posts, time.Now()); len(posts) == 1 {
				f.Status = 429
			}
		}
		return f
	})
	w.Mention("C1", "U1", "PGX-4012")
	w.Wait("the limit", func() bool {
		w.bot.api.mu.Lock()
		defer w.bot.api.mu.Unlock()
		return len(w.bot.api.blocked) == 1
	})
	w.Mention("C1", "U2", "PGX-4021")
	if n := len(w.settle()); n != 2 || len(posts) != 3 || posts[1].Sub(posts[0]) < time.Second {
		t.Errorf("%d answers from calls at %v", n, posts)
	}
}

func TestAThreadIsAnsweredInOrder(t *testing.T) {
	w := start(t)
	root := w.Say(post{Channel: "C1", User: "U1", Text: "some codes"})
	codes := []string{"PGX-4012", "PGX-4021", "PGX-4030", "PGX-5001"}
	for _, code := range codes {
		w.Reply(root, "U1", slacktest.At+code)
	}
	var got []string
	for _, a := range w.settle() {
		got = append(got, fmt.Sprint(a.Metadata["event_payload"].(object)["about"]))
	}
	if !slices.Equal(got, codes) {
		t.Errorf("answered %q", got)
	}
}

func TestAnEditUpdatesTheAnswer(t *testing.T) {
	w := start(t)
	q := w.Mention("C1", "U1", "PGX-4012")
	w.says(about4012)
	w.Edit(q, slacktest.At+"PGX-4021")
	w.silent()
	w.holds(w.Posts()[0].Shown(), about4021, "!"+about4012)
	if n := w.Calls("chat.update"); n != 1 || w.logged(q).Text != "PGX-4021" {
		t.Errorf("%d updates; logged %q", n, w.logged(q).Text)
	}
	w.Edit(q, slacktest.At+"never mind")
	if w.silent(); w.logged(q) != nil {
		t.Error("a question that was taken back stays in the log")
	}
	q = w.Say(post{Channel: "C1", User: "U1", Text: "PGX-4012?"})
	w.silent()
	w.Edit(q, slacktest.At+"PGX-4012?")
	w.says(about4012)
}

func TestADeletedQuestionIsNotAnsweredAndIsErased(t *testing.T) {
	w := prepare(t)
	release := w.heldLLM()
	w.start()
	q := w.Mention("C1", "U1", "PGX-4012")
	w.waitForLLM()
	w.Delete(q)
	w.Settle()
	release()
	w.silent()

	late, events := w.Store(post{Channel: "C1", User: "U1", Text: slacktest.At + "PGX-4012"})
	w.Delete(late)
	w.Event(events[0])
	w.silent()

	answered := w.Mention("C1", "U1", "PGX-4012")
	w.says("The pool is full")
	w.Delete(answered)
	w.silent()
	if w.logged(q) != nil || w.logged(late) != nil || w.logged(answered) != nil {
		t.Error("a deleted question is in the log")
	}
}

func TestTheSignOfWorkGoesAfterARateLimit(t *testing.T) {
	w := start(t)
	w.failOnce(map[string]slacktest.Fault{"reactions.remove": {Status: 429}})
	w.Mention("C1", "U1", "PGX-4012")
	w.says(about4012)
	w.Wait("a second try", func() bool { return w.Calls("reactions.remove") == 2 })
}

func TestAForgottenPersonsWaitingQuestionIsNeitherAnsweredNorKnownAsTheirs(t *testing.T) {
	w := prepare(t)
	release := w.heldLLM()
	w.start()
	q := w.Mention("C1", "U1", "PGX-4012")
	w.waitForLLM()
	_, err := w.app.Log.Forget(t.Context(), "U1")
	w.ok(err)
	release()
	w.silent()
	fresh, err := w.app.Store.Enqueue(t.Context(), store.Job{Channel: "C1", ID: "next", Thread: q.TS, Author: "U1", Payload: "{}", IfKnown: true})
	if err != nil || fresh[0] {
		t.Errorf("the inbox still knows the asker (%v)", err)
	}
	w.Wait("an empty log", func() bool { return w.logged(q) == nil })
}
