package pumping

import (
	"sync"
	"time"
)

const (
	// rememberFor is how long an instance repeats a refusal without asking the store.
	rememberFor = time.Second
	// relistEvery is how often an instance tells the index that a block is still refusing.
	relistEvery = 10 * time.Minute
	// mostRefusals bounds the memory. Past it all are forgotten, which costs only calls to the store.
	mostRefusals = 4096
)

// refusals holds the last refusal of each scope on this instance.
type refusals struct {
	mu      sync.RWMutex
	byScope map[scope]refusal
	latest  time.Time
}

type refusal struct {
	block      *Block
	at, listed time.Time
}

// covering returns the narrowest fresh refusal that applies to the send.
func (r *refusals) covering(send Send, now time.Time) *Block {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if now.Sub(r.latest) >= rememberFor {
		return nil
	}
	plan := planOf(send.Country, send.Phone)
	for _, s := range plan.scopes(send.Country, send.Phone) {
		if send.Unreported && s.level >= prefixLevel {
			break
		}
		if last, ok := r.byScope[s]; ok && now.Sub(last.at) < rememberFor {
			return last.block
		}
	}
	return nil
}

// remember notes a refusal, and reports whether the index is due to hear of its block.
func (r *refusals) remember(s scope, block *Block, now time.Time) (due bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	last, known := r.byScope[s]
	if !known && (r.byScope == nil || len(r.byScope) >= mostRefusals) {
		r.byScope = map[scope]refusal{}
	}
	if due = !known || now.Sub(last.listed) >= relistEvery; due {
		last.listed = now
	}
	r.byScope[s], r.latest = refusal{block, now, last.listed}, now
	return due
}

func (r *refusals) forget(scopes ...scope) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range scopes {
		delete(r.byScope, s)
	}
}

// Forget drops all that this instance remembers, for when the store has been cleared.
func (d *Detector) Forget() {
	d.refusals.mu.Lock()
	defer d.refusals.mu.Unlock()
	clear(d.refusals.byScope)
}
