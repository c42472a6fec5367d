package e2e

import (
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestMCP(t *testing.T) {
	in := newInstall(t)
	in.run("ingest", examples)
	for name, transport := range map[string]mcp.Transport{
		"stdio": &mcp.CommandTransport{Command: in.command("mcp")},
		"http":  &mcp.StreamableClientTransport{Endpoint: in.serve().url + "/mcp"},
	} {
		t.Run(name, func(t *testing.T) {
			session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
			if err != nil {
				t.Fatal(err)
			}
			if list, err := session.ListTools(t.Context(), nil); err != nil || len(list.Tools) != 3 {
				t.Fatal(list, err)
			}
			for _, c := range []struct {
				tool, field string
				value       any
				fails       bool
				want, not   string
			}{
				{"lookup", "identifier", "pgx4012", false, `"defines":"PGX-4012"`, "> PGX-4021"},
				{"lookup", "identifier", "--max-retries", false, "command-line.md", "gateway.md"},
				{"lookup", "identifier", "PGX-4013", false, `"status":"unknown"`, `"path"`},
				{"lookup", "identifier", "why is it slow", true, "search tool", `"path"`},
				{"search", "question", "why are my queries slow?", false, "slow-queries.md", `"n":6`},
				{"search", "question", 5, true, "string", `"path"`},
				{"ask", "question", "what does PGX-4012 mean?", false, `"outcome":"quoted"`, "> PGX-4021"},
				{"ask", "question", "what is PGX-4999?", false, "unknown_identifier", `"path"`},
				{"ask", "question", " ", true, "empty", `"path"`},
			} {
				r, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: c.tool, Arguments: map[string]any{c.field: c.value}})
				if err != nil {
					t.Fatal(c, err)
				}
				text := strings.ReplaceAll(r.Content[0].(*mcp.TextContent).Text, `\u003e`, ">")
				if r.IsError != c.fails || !strings.Contains(text, c.want) || strings.Contains(text, c.not) {
					t.Errorf("%+v gave %s", c, text)
				}
			}
			if err := session.Close(); err != nil {
				t.Errorf("the server did not end cleanly: %v", err)
			}
		})
	}
	misses := in.run("misses")
	if mustHold(t, misses, "PGX-4999"); strings.Contains(misses, "PGX-4013") {
		t.Errorf("a look-up was logged:\n%s", misses)
	}
}
