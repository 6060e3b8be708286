package chaos

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

// provider is the far end of the webhook, and so every phone's inbox.
type provider struct {
	url string

	mu       sync.Mutex
	messages []message
	latest   map[string]message // by phone
	held     string             // a prefix of phones, while released is open
	released chan struct{}
}

func newProvider(t *testing.T) *provider {
	p := &provider{latest: map[string]message{}, released: make(chan struct{})}
	close(p.released)
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m := message{at: time.Now()}
	if err := json.UnmarshalRead(r.Body, &m); err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	p.mu.Lock()
	p.messages, p.latest[m.To] = append(p.messages, m), m
	held, released := strings.HasPrefix(m.To, p.held), p.released
	p.mu.Unlock()
	if held {
		select {
		case <-released:
		case <-r.Context().Done():
		}
	}
}

// hold takes messages to phones with the prefix, and leaves them unanswered until it is released.
func (p *provider) hold(prefix string) (release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	released := make(chan struct{})
	p.held, p.released = prefix, released
	return func() { close(released) }
}

func (p *provider) read(phone string) (m message, arrived bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	m, arrived = p.latest[phone]
	return m, arrived
}

func (p *provider) all() []message {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.messages)
}
