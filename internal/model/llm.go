package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	openai "github.com/sashabaranov/go-openai"
)

// LLMConfig describes a chat model on an OpenAI-compatible server.
type LLMConfig struct {
	Model, URL, Key string // an empty URL means OpenAI
	Context         int    // tokens of prompt and reply together; 0 means 4096
	MaxTokens       int    // tokens of a reply; 0 means a quarter of Context, at most 1024
}

// An LLM is a chat client. It is safe for concurrent use.
type LLM struct {
	config LLMConfig
	server *server
	client *openai.Client

	// What the server has taught us.
	newCap  atomic.Bool // it wants max_completion_tokens
	reasons atomic.Bool // hidden reasoning counts against the cap
}

// A Reply is what the LLM wrote, without its reasoning.
type Reply struct {
	Text                       string
	Cut                        bool // the cap ended it
	PromptTokens, OutputTokens int
}

// reasoningRoom is added to the cap of a model that spends tokens on thinking.
const reasoningRoom = 4096

// NewLLM returns a client. It makes no request.
func NewLLM(config LLMConfig) *LLM {
	config.Context = cmp.Or(config.Context, 4096)
	config.MaxTokens = cmp.Or(config.MaxTokens, min(1024, config.Context/4))
	s := newServer(cmp.Or(config.URL, "https://api.openai.com/v1"), config.Key)
	s.timeout = 3 * time.Minute
	return &LLM{config: config, server: s, client: s.client()}
}

// Context returns how many tokens prompt and reply may have together.
func (l *LLM) Context() int { return l.config.Context }

// MaxTokens returns the default cap on a reply.
func (l *LLM) MaxTokens() int { return l.config.MaxTokens }

// Chat asks for one reply of at most maxTokens, or MaxTokens if that is 0. It
// retries passing failures while ctx allows. No temperature is sent, since
// reasoning models refuse any. A prompt past the context gives ErrTooLong.
func (l *LLM) Chat(ctx context.Context, system, user string, maxTokens int) (Reply, error) {
	req := openai.ChatCompletionRequest{Model: l.config.Model}
	if system != "" {
		req.Messages = append(req.Messages, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleSystem, Content: system})
	}
	req.Messages = append(req.Messages, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleUser, Content: user})

	newCap, reasons := l.newCap.Load(), l.reasons.Load()
	for renamed, widened := false, false; ; {
		limit := cmp.Or(maxTokens, l.config.MaxTokens)
		if reasons {
			limit += reasoningRoom
		}
		old := limit
		if newCap {
			old = 0
		}
		req.MaxTokens, req.MaxCompletionTokens = old, limit-old //nolint:staticcheck // Ollama reads only the old name
		resp, err := l.client.CreateChatCompletion(ctx, req)
		var reply Reply
		if err == nil {
			reply, err = readReply(resp)
		}
		switch {
		case err == nil:
			l.newCap.Store(newCap)
			l.reasons.Store(reasons)
			return reply, nil
		case !renamed && refusesCap(err):
			renamed, newCap = true, !newCap
		case !widened && !reasons && errors.Is(err, errOnlyThought):
			widened, reasons = true, true
		case !widened && reasons && errors.Is(err, ErrTooLong): // some servers count the cap against the context
			widened, reasons = true, false
		default:
			return Reply{}, fmt.Errorf("ask %s: %w", l.config.Model, err)
		}
	}
}

// refusesCap reports whether the server, or the library on its behalf, wants the cap's other name.
func refusesCap(err error) bool {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.status/100 == 4 && r.says(`max_(completion_)?tokens`) && !r.Is(ErrTooLong)
	}
	return errors.Is(err, openai.ErrReasoningModelMaxTokensDeprecated)
}

var errOnlyThought = errors.New("the model used up its tokens before it began to answer")

func readReply(resp openai.ChatCompletionResponse) (Reply, error) {
	if len(resp.Choices) == 0 {
		return Reply{}, errors.New("the reply holds no answer")
	}
	choice := resp.Choices[0]
	reply := Reply{
		Text:         withoutReasoning(choice.Message.Content),
		Cut:          choice.FinishReason == openai.FinishReasonLength,
		PromptTokens: resp.Usage.PromptTokens, OutputTokens: resp.Usage.CompletionTokens,
	}
	switch {
	case choice.FinishReason == openai.FinishReasonContentFilter || choice.Message.Refusal != "":
		return Reply{}, errors.New("the model declined to answer")
	case choice.FinishReason == "error":
		return Reply{}, errors.New("the model failed while answering")
	case reply.Text == "" && reply.Cut:
		return Reply{}, errOnlyThought
	case reply.Text == "":
		return Reply{}, errors.New("the answer is empty")
	}
	return reply, nil
}

// withoutReasoning drops all up to the last closing tag, whose opener the chat
// template may have supplied, and all after a tag left open.
func withoutReasoning(text string) string {
	return strings.TrimSpace(regexp.MustCompile(`(?is)^.*</think(ing)?>|<think(ing)?>.*$`).ReplaceAllString(text, ""))
}
