package bot

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pinpoint/bot/slacktest"
	"pinpoint/internal/corpus"
	"pinpoint/internal/store"
)

func TestALongAnswerArrivesWholeAndOnce(t *testing.T) {
	answer := strings.Repeat("Wait for it. ", 220) + "[1]\n\n```bash\n" + strings.Repeat("echo again\n", 400) + "```\n\n" + strings.Repeat("Then rest. ", 1200) + "[1]"
	w := prepare(t).llm(func(context.Context) string { return answer }).start()
	posts := 0
	w.SetFault(func(method string) (f slacktest.Fault) {
		if method == "chat.postMessage" {
			if posts++; posts == 3 {
				f = slacktest.Fault{Status: 500, After: true}
			}
		}
		return f
	})
	q := w.Mention("C1", "U1", "PGX-4012")
	var all string
	for _, part := range w.settle() {
		if all += part.Shown() + " "; strings.Count(part.Shown(), "```")%2 != 0 {
			t.Errorf("a part has an open fence: %s", part.Shown())
		}
	}
	for text, want := range map[string]int{"Wait": 220, "echo again": 400, "rest.": 1200, "gateway.md": 1, "Not helpful": 1, "bash": 0} {
		if got := strings.Count(all, text); got != want {
			t.Errorf("%q came %d times, want %d", text, got, want)
		}
	}
	w.Edit(q, slacktest.At+"PGX-4013")
	if w.silent(); len(w.Posts()) != 1 {
		t.Errorf("the short answer that replaces it is %d messages", len(w.Posts()))
	}
}

func TestDocsAndTitlesStayText(t *testing.T) {
	w := start(t)
	w.ingest("odd", map[string]string{"odd.md": "---\ntitle: <!here> <@U123> a > b\n---\n## ODD-100\n\nTell <!here>, @channel and `<@U123>` that a > b.\n\n" +
		"```bash\n# note\nrm **/*.log __init__ C:\\new\n```\n\n| Size | Fix |\n|-|-|\n| 1 | wait |\n"})
	w.Mention("C1", "U1", "ODD-100")
	w.says("&lt;!here&gt; &lt;@U123&gt; a &gt; b › ODD-100", "```\n# note\nrm **/*.log __init__ C:\\new\n```", "Size  Fix\n1     wait", "!bash")
}

func TestASourceLinksToItsHeadingAndShowsItsAge(t *testing.T) {
	p := corpus.Passage{Title: "a > <b>", Heading: "Errors > E1", Path: "e.md", URL: "https://d.io/e?a&b#e1", Updated: daysAgo(100)}
	if got, want := source(p), "<https://d.io/e?a&amp;b#e1|a &gt; &lt;b&gt; › E1> · updated 3 months ago"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWhenTheLLMFailsTheAskerIsToldAndGetsThePassage(t *testing.T) {
	var hang atomic.Bool
	w := prepare(t).llm(func(ctx context.Context) string {
		if hang.Load() {
			<-ctx.Done()
		}
		return ""
	})
	w.app.Answerer.Timeout = 300 * time.Millisecond
	w.start()
	for range 2 {
		q := w.Mention("C1", "U1", "PGX-4012")
		w.says(about4012, "language model", "!500", "!127.0.0.1")
		if e := w.logged(q); !strings.Contains(fmt.Sprint(e.Faults), string(corpus.FaultLLM)) || e.Cause == "" {
			t.Errorf("logged %+v", e)
		}
		hang.Store(true)
	}
}

func TestAQuestionThatQueuedTooLongIsQuotedWithoutTheLLM(t *testing.T) {
	w := prepare(t).llm(func(context.Context) string { return "The pool is full [1]." })
	w.config.llmBy = time.Nanosecond
	w.start().Mention("C1", "U1", "PGX-4012")
	if w.says(about4012, lateText); len(w.asked()) > 0 {
		t.Error("the LLM was called")
	}
}

func TestVotesAndCommentsReachTheLog(t *testing.T) {
	w := start(t)
	q := w.Mention("C1", "U1", "PGX-4012")
	a := w.says(about4012)
	w.Click(a, "U1", "Helpful")
	w.Click(a, "U2", "Not helpful")
	w.Settle()
	w.Submit(w.Views()[0], "U2", "wrong for password=swordfish")
	w.silent()
	gaps, err := w.app.Log.Gaps(t.Context(), store.Filter{})
	if w.ok(err); len(gaps) != 1 {
		t.Fatalf("the queue holds %+v", gaps)
	}
	entries, err := w.app.Log.Missed(t.Context(), gaps[0].ID, store.Filter{})
	w.ok(err)
	w.holds(fmt.Sprintf("%+v", entries), q.TS, "User:U1 Helpful:true", "User:U2 Helpful:false", "wrong for password=[redacted]")
}

func TestASuggestionIsAnsweredOnAClick(t *testing.T) {
	w := start(t)
	q := w.Mention("C1", "U1", "PGX-4013")
	a := w.says("PGX-4013", "!"+about4012)
	w.Click(a, "U1", "PGX-4012")
	w.Click(a, "U1", "PGX-4012")
	w.says(about4012)
	w.Reply(q, "U1", "how do I fix it?")
	w.says("pool.max_size")
	w.SetUser("UG", slacktest.User{Guest: true})
	w.Click(a, "UG", "PGX-4012")
	w.says(refusalText)
	clicked := post{Channel: "C1", TS: q.TS + "-" + digest("U1PGX-4012")}
	before := w.logged(clicked)
	w.Delete(q)
	if w.silent(); before == nil || w.logged(clicked) != nil {
		t.Error("the click must be logged until its question is deleted")
	}
}

func TestAHumanIsCalledOnceAndEndsTheFollowUps(t *testing.T) {
	w := prepare(t)
	w.config.Humans = "S1"
	w.start().AllowPing("<!subteam^S1>")
	q := w.Mention("C1", "U1", "PGX-4012")
	a := w.says(about4012)
	w.Click(a, "U1", "Ask a human")
	w.Click(a, "U2", "Ask a human")
	if call := w.says("<!subteam^S1>"); call.Thread != q.TS || !w.logged(q).Handed {
		t.Errorf("called in %q; logged %+v", call.Thread, w.logged(q))
	}
	w.Reply(q, "U1", "how do I fix it?")
	w.silent()
	w.Direct("U1", "PGX-4012") // where no group could follow
	w.says("!Ask a human")
}
