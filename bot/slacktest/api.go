package slacktest

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

func refuse(code string) Object { return Object{"error": code} }

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	method := r.PathValue("method")
	var body struct{ View Object }
	if r.ParseForm() != nil || method == "views.open" && json.NewDecoder(r.Body).Decode(&body) != nil {
		http.Error(w, "bad body", http.StatusBadRequest)
		return
	}
	defer s.lock()()
	s.calls[method]++
	var fault Fault
	if s.fault != nil {
		fault = s.fault(method)
	}
	reply := s.authorize(method, cmp.Or(r.PostForm.Get("token"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")), r.Form)
	if reply == nil && (fault == Fault{} || fault.After) {
		reply = s.call(method, r.Form, body.View)
	}
	if fault.Status != 0 {
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(fault.Status)
		return
	}
	if fault.Error != "" {
		reply = refuse(fault.Error)
	}
	reply["ok"] = reply["error"] == nil
	w.Header().Set("X-OAuth-Scopes", strings.Join(s.scopes, ","))
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(reply)
}

func (s *Server) authorize(method, token string, form url.Values) Object {
	switch {
	case token != BotToken && token != AppToken:
		return refuse("invalid_auth")
	case (token == AppToken) != (method == "apps.connections.open"):
		return refuse("not_allowed_token_type")
	}
	kind := map[string]string{"channel": "channels", "group": "groups", "im": "im"}[s.kind(form.Get("channel"))]
	family, _, _ := strings.Cut(method, ".")
	scope := cmp.Or(map[string]string{
		"conversations.info": kind + ":read", "conversations.members": kind + ":read", "conversations.open": "im:write",
		"conversations.history": kind + ":history", "conversations.replies": kind + ":history",
	}[method], map[string]string{"chat": "chat:write", "reactions": "reactions:write", "users": "users:read", "files": "files:read"}[family])
	if scope != "" && !slices.Contains(s.scopes, scope) {
		return Object{"error": "missing_scope", "needed": scope}
	}
	return nil
}

func (s *Server) call(method string, form url.Values, view Object) Object {
	id := form.Get("channel")
	switch c := s.channels[id]; method {
	case "auth.test":
		return Object{"url": "https://example.slack.com/", "team": "Example", "team_id": Team, "user_id": BotUser, "bot_id": BotID}
	case "apps.connections.open":
		return Object{"url": "ws" + strings.TrimSuffix(s.URL, "api/")[4:] + "socket"}
	case "users.info":
		return Object{"user": s.user(form.Get("user"))}
	case "users.list":
		var users []Object
		for _, id := range slices.Sorted(maps.Keys(s.users)) {
			users = append(users, s.user(id))
		}
		return page("members", users, form, 200)
	case "conversations.info":
		return Object{"channel": Object{"id": id, "is_im": s.kind(id) == "im", "is_private": c.Private, "is_ext_shared": c.Shared}}
	case "conversations.members":
		return page("members", append([]string{BotUser}, c.Members...), form, 200)
	case "conversations.open":
		return Object{"channel": Object{"id": DM(form.Get("users"))}}
	case "conversations.history", "conversations.replies":
		return s.history(form)
	case "files.info":
		return Object{"file": s.file(form.Get("file"), "file.txt", "text/plain")}
	case "reactions.add", "reactions.remove":
		if s.find(id, form.Get("timestamp")) == nil {
			return refuse("message_not_found")
		}
		return Object{}
	case "views.open":
		s.views = append(s.views, view)
		return Object{"view": Object{"id": "V1"}}
	case "chat.postMessage", "chat.postEphemeral", "chat.update", "chat.delete":
		return s.chat(method, form)
	}
	return refuse("unknown_method")
}

// page returns fewer items than asked for, as Slack may.
func page[T any](name string, all []T, form url.Values, most int) Object {
	from, _ := strconv.Atoi(form.Get("cursor"))
	limit, _ := strconv.Atoi(form.Get("limit"))
	from = min(from, len(all))
	to, next := min(len(all), from+min(cmp.Or(limit, 100), most)), ""
	if to < len(all) {
		next = strconv.Itoa(to)
	}
	return Object{name: all[from:to], "has_more": next != "", "response_metadata": Object{"next_cursor": next}}
}

func (s *Server) history(form url.Values) Object {
	root := form.Get("ts")
	if root != "" && s.find(form.Get("channel"), root) == nil {
		return refuse("thread_not_found")
	}
	var found []Message
	for _, m := range s.messages[form.Get("channel")] {
		if m.TS == root || m.Thread == root && m.TS > form.Get("oldest") && m.TS < cmp.Or(form.Get("latest"), "~") {
			seen := *m
			if all, _ := strconv.ParseBool(form.Get("include_all_metadata")); !all && m.Metadata != nil {
				seen.Metadata = Object{"event_type": m.Metadata["event_type"]}
			}
			found = append(found, seen)
		}
	}
	if root == "" {
		slices.Reverse(found)
	}
	return page("messages", found, form, 50)
}

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	content, ok := s.files[r.PathValue("id")]
	ok = ok && r.Header.Get("Authorization") == "Bearer "+BotToken && slices.Contains(s.scopes, "files:read")
	s.mu.Unlock()
	if !ok {
		http.Error(w, "forbidden", http.StatusForbidden)
		return
	}
	_, _ = io.WriteString(w, content)
}
