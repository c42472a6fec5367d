package hub

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mattn/go-isatty"
)

// A meter shows the progress of a large download: a bar on a terminal, and a line for each quarter elsewhere.
type meter struct {
	name        string
	out         io.Writer
	alive       func()
	done, total int64
	shown       int64 // steps, plus one
}

const (
	barWidth  = 24
	worthABar = 4 << 20
)

func (m *meter) terminal() bool {
	f, ok := m.out.(*os.File)
	return ok && isatty.IsTerminal(f.Fd())
}

func (m *meter) Write(p []byte) (int, error) {
	m.alive()
	m.done += int64(len(p))
	if m.out == nil || m.total < worthABar {
		return len(p), nil
	}
	steps, start, end := int64(4), "", "\n"
	if m.terminal() {
		steps, start, end = barWidth, "\r", ""
	}
	if step := min(m.done, m.total) * steps / m.total; step >= m.shown {
		m.shown = step + 1
		bar := strings.Repeat("=", int(step*barWidth/steps))
		_, _ = fmt.Fprintf(m.out, "%sDownloading %s [%-*s] %d/%d MB%s", start, m.name, barWidth, bar, m.done/1e6, m.total/1e6, end)
	}
	return len(p), nil
}

func (m *meter) end() {
	if m.shown > 0 && m.terminal() {
		_, _ = fmt.Fprintln(m.out)
	}
}
