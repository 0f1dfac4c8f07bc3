package lab

import (
	"crypto/rand"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// DefaultAnswer is what the model says when no script has a reply.
const DefaultAnswer = "Done."

// Model is a scripted model server on loopback. It speaks Anthropic's Messages,
// OpenAI's Responses and chat completions, and Gemini's generateContent.
type Model struct {
	URL string

	mu       sync.Mutex
	scripts  []*script
	requests []Request
}

type script struct {
	cue     string
	replies []Reply
}

// Request is what a program asked of the model.
type Request struct {
	Model string
	// Prompts are the texts of the user's messages, oldest first, with whatever
	// the program added in the user's name.
	Prompts []string
	// Results are the outputs of tool calls, oldest first.
	Results []string
	Tools   []string
	// Compaction marks a request for a summary of the conversation.
	Compaction bool
	// Body is the request as it was sent.
	Body string

	// aside marks a request outside the conversation, such as for a title.
	aside  bool
	stream bool
}

// Mentions reports whether any of the prompts contains text.
func (r Request) Mentions(text string) bool {
	return slices.ContainsFunc(r.Prompts, func(prompt string) bool { return strings.Contains(prompt, text) })
}

// NewModel starts a server that lasts as long as the test.
func NewModel(t testing.TB) *Model {
	m := &Model{}
	server := httptest.NewServer(http.HandlerFunc(m.serve))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	m.URL = server.URL
	return m
}

// On scripts the conversations in which a prompt contains cue: each request
// takes the next reply. The newest prompt that has a cue decides, and among its
// scripts the newest. A failure at the end of a script repeats, so that it
// outlasts retries; call On again to lift it.
func (m *Model) On(cue string, replies ...Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scripts = append(m.scripts, &script{cue, replies})
}

// Requests returns what was asked so far, without requests for titles.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

func (m *Model) replyTo(request Request) Reply {
	if request.aside && strings.Contains(request.Body, "risk_level") { // Codex asks whether to let a call out of its sandbox
		return Say(`{"outcome":"allow"}`)
	}
	if request.aside && !request.Compaction {
		return Say(`{"title":"Lab"}`)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request)
	if request.Compaction {
		return Say("<summary>Earlier work.</summary>")
	}
	for _, prompt := range slices.Backward(request.Prompts) {
		for _, s := range slices.Backward(m.scripts) {
			if strings.Contains(prompt, s.cue) {
				return s.next()
			}
		}
	}
	return Say(DefaultAnswer)
}

func (s *script) next() Reply {
	if len(s.replies) == 0 {
		return Say(DefaultAnswer)
	}
	reply := s.replies[0]
	if len(s.replies) > 1 || reply.status == 0 {
		s.replies = s.replies[1:]
	}
	return reply
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	var answer func(http.ResponseWriter, Request, Reply)
	switch path := strings.ToLower(r.URL.Path); {
	case strings.HasSuffix(path, "/messages"):
		answer = answerMessages
	case strings.HasSuffix(path, "/responses"):
		answer = answerResponses
	case strings.HasSuffix(path, "/chat/completions"):
		answer = answerChat
	case strings.HasSuffix(path, "generatecontent"):
		answer = answerGemini
	default:
		http.NotFound(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body) // a body cut short fails to parse
	request, err := parseRequest(r, body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	reply := m.replyTo(request)
	if reply.gate != nil {
		reply.gate.wait(r.Context())
	}
	if reply.status == noAnswer {
		panic(http.ErrAbortHandler)
	}
	answer(w, request, reply)
}

func newID(prefix string) string { return prefix + rand.Text() }
