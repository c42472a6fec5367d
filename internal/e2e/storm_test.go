package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pinpoint/bot/slacktest"
	"pinpoint/internal/store"
	"pinpoint/internal/store/storetest"
)

var (
	fullStorm = flag.Bool("storm.full", false, "ask 1,000 questions through 20 kills, and not 100 through 4")
	stormSeed = flag.Uint64("storm.seed", 1, "the seed of the storm's questions and faults")
)

func TestAStormLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	storm(t, 1, nil)
}

func TestAStormOnTwoReplicasAndARestartOfPostgreSQL(t *testing.T) {
	t.Parallel()
	storm(t, 2, storetest.NewServer(t))
}

// storm asks through twin events, resent events, rate limits, posts that fail
// before or after they are stored, cut sockets and kills.
func storm(t *testing.T, replicas int, postgres *storetest.Server) {
	questions, kills := 100, 4
	if *fullStorm {
		questions, kills = 1000, 20
	}
	slack := slacktest.New(t)
	in := newInstall(t, slack.Env()...)
	if postgres != nil {
		in = in.with("BOT_DATABASE_URL=" + postgres.URL)
	}
	in.run("ingest", examples)
	servers := make([]*server, replicas)
	for i := range servers {
		servers[i] = in.serve()
	}

	var doomed atomic.Pointer[os.Process] // dies at the worst moment: a post is stored, and its reply not yet sent
	faults, random := rand.New(rand.NewPCG(*stormSeed, 1)), rand.New(rand.NewPCG(*stormSeed, 2))
	slack.SetFault(func(method string) slacktest.Fault {
		if method == "chat.postMessage" {
			if p := doomed.Swap(nil); p != nil {
				_ = p.Kill()
			}
		}
		switch n := faults.IntN(100); {
		case method == "auth.test":
		case n < 2:
			return slacktest.Fault{Status: 429}
		case n < 7:
			return slacktest.Fault{Status: 500, After: true}
		case n < 9:
			return slacktest.Fault{Status: 500}
		}
		return slacktest.Fault{}
	})

	codes := []string{"PGX-4012", "PGX-4021", "PGX-4030", "PGX-5001"}
	want := map[string]string{} // by place, the code asked there
	var events []slacktest.Object
	for i := range questions {
		every, victim := questions/kills, random.IntN(replicas)
		if i%(2*every) == every/2 {
			doomed.Store(servers[victim].cmd.Process)
		}
		code := codes[random.IntN(len(codes))]
		m := slacktest.Message{Channel: fmt.Sprint("C", i%5), User: fmt.Sprint("U", i), Text: slacktest.At + "what does " + code + " mean?"}
		if i%4 == 0 {
			m.Channel = slacktest.DM(m.User)
		}
		m, twins := slack.Store(m)
		if i%4 == 0 {
			m.TS = "" // answered at the top
		}
		want[m.Channel+" "+m.TS] = code
		random.Shuffle(len(twins), func(a, b int) { twins[a], twins[b] = twins[b], twins[a] })
		for _, e := range twins {
			slack.Event(e)
		}
		if events = append(events, twins...); random.IntN(4) == 0 {
			slack.Event(events[random.IntN(len(events))])
		}
		switch {
		case i%every == every/2:
			eventually(t, "a post to die in", func() bool { return doomed.Load() == nil })
			servers[victim].kill()
			servers[victim] = in.serve()
		case i%every == every-2:
			[]func(){slack.Drop, slack.Refresh}[i/every%2]()
		case i == questions/2 && postgres != nil:
			postgres.Stop()
		case i == questions/2+5 && postgres != nil:
			postgres.Start()
		}
		time.Sleep(time.Duration(random.IntN(40)) * time.Millisecond)
	}

	_, resent := slack.Settle()
	slack.WaitPosts(questions)
	// A double could still come from a job whose lease has yet to end.
	open, where := store.Open, in.data()
	if postgres != nil {
		open, where = store.OpenPostgres, postgres.URL
	}
	inbox, err := open(t.Context(), where)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = inbox.Close() }()
	eventually(t, "an empty inbox", func() bool { n, err := inbox.InboxDepth(t.Context()); return n == 0 && err == nil })
	got := map[string][]string{}
	for _, p := range slack.Posts() {
		got[p.Channel+" "+p.Thread] = append(got[p.Channel+" "+p.Thread], p.Shown())
	}
	for place, code := range want {
		if answers := got[place]; len(answers) != 1 || !strings.Contains(answers[0], code) {
			t.Errorf("%s at %s got %d answers: %q", code, place, len(answers), answers)
		}
	}
	if len(got) != len(want) {
		t.Errorf("posts in %d places for questions in %d", len(got), len(want))
	}
	t.Logf("%d questions, %d kills: %d answers from %d attempts to post; %d events resent for want of an acknowledgement",
		questions, kills, len(slack.Posts()), slack.Calls("chat.postMessage"), resent)
}
