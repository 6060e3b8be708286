package main

import (
	"crypto/rand"
	"net/http"
	"sync"
	"time"
)

const (
	cookieName  = "session"
	sessionLife = time.Hour
)

// stage is how far a session has come. The first two are also its code's purpose.
type stage string

const (
	signingUp stage = "signup"
	loggingIn stage = "login"
	signedIn  stage = "signed in"
)

type session struct {
	id       string
	stage    stage
	account  account
	resendAt time.Time
	problem  string // why the last send failed
}

func newSession(owner account, stage stage) session {
	return session{id: rand.Text(), stage: stage, account: owner}
}

// sessions stands in for a session store.
type sessions struct {
	mu   sync.Mutex
	byID map[string]session
}

func newSessions() *sessions { return &sessions{byID: make(map[string]session)} }

// begin replaces the browser's session, and sends it to the next page.
func (all *sessions) begin(w http.ResponseWriter, r *http.Request, s session, next string) {
	all.end(r)
	all.mu.Lock()
	all.byID[s.id] = s
	all.mu.Unlock()
	id := s.id
	time.AfterFunc(sessionLife, func() { all.remove(id) })
	http.SetCookie(w, &http.Cookie{Name: cookieName, Value: id, Path: "/", HttpOnly: true, Secure: r.TLS != nil, SameSite: http.SameSiteLaxMode})
	http.Redirect(w, r, next, http.StatusSeeOther)
}

func (all *sessions) find(r *http.Request) (session, bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	s, ok := all.byID[idIn(r)]
	return s, ok
}

// update never brings back a session that has ended.
func (all *sessions) update(s session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if _, live := all.byID[s.id]; live {
		all.byID[s.id] = s
	}
}

func (all *sessions) end(r *http.Request) { all.remove(idIn(r)) }

func (all *sessions) remove(id string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.byID, id)
}

func idIn(r *http.Request) string {
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return ""
	}
	return cookie.Value
}
