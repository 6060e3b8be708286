package policy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	pollInterval = 250 * time.Millisecond
	// settleTime is how long changed content must stay the same before it is taken for the new
	// policy: a file that is half written is often valid YAML.
	settleTime = time.Second
)

// Live holds the policy in force. A change that fails leaves the last good policy there.
type Live struct {
	path    string
	opts    Options
	prepare func(*Policy) error
	log     *slog.Logger
	current atomic.Pointer[Policy]

	mu          sync.Mutex
	overrides   []Override
	tried       reading // what was last acted on, whether or not it was good
	seen        reading // what the last poll found
	seenSince   time.Time
	fileErr     error
	overrideErr error
}

// reading is what reading the file gave.
type reading struct {
	source []byte
	err    error
}

func (r reading) equal(other reading) bool {
	return bytes.Equal(r.source, other.source) && (r.err == nil) == (other.err == nil)
}

// NewLive loads the policy at path, as Load does. Prepare is called with each policy, this first
// one included, just before it takes effect, and one call at a time; its error keeps the old one.
func NewLive(path string, opts Options, prepare func(*Policy) error, log *slog.Logger) (*Live, error) {
	l := &Live{path: path, opts: opts, prepare: prepare, log: log}
	if err := l.load(l.read()); err != nil {
		return nil, err
	}
	return l, nil
}

// Current returns the policy in force. A request should call it once.
func (l *Live) Current() *Policy { return l.current.Load() }

// Err says why the file, or an override, is not in force. It is nil if all is.
func (l *Live) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return errors.Join(l.fileErr, l.overrideErr)
}

// Reload reads the file and its variables now, whether or not the file has changed.
func (l *Live) Reload() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.reload(l.read())
	return l.fileErr
}

// SetOverrides replaces the overrides. They are in force when it returns.
func (l *Live) SetOverrides(overrides []Override) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(overrides)+len(l.overrides) > 0 {
		l.overrides = slices.Clone(overrides)
		l.reapply()
	}
}

// Run follows the file, and drops overrides as they expire, until ctx ends. It compares content
// rather than waiting for events, so it sees a swap of symbolic links as it does an edit.
func (l *Live) Run(ctx context.Context) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			l.poll()
		}
	}
}

func (l *Live) poll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch found := l.read(); {
	case !found.equal(l.seen):
		l.seen, l.seenSince = found, time.Now()
	case !found.equal(l.tried) && time.Since(l.seenSince) >= settleTime:
		l.reload(found)
	}
	if slices.ContainsFunc(l.overrides, expired) {
		l.reapply()
	}
}

func expired(o Override) bool { return o.Expired(time.Now()) }

func (l *Live) read() reading {
	source, err := readPolicy(l.path)
	return reading{source, err}
}

var onlyComments = regexp.MustCompile(`^\x{FEFF}?(\s|---|#.*(\n|$))*$`)

// reload refuses an empty file, which is what a failed deploy or a full disk leaves behind.
func (l *Live) reload(found reading) {
	if l.path != "" && found.err == nil && onlyComments.Match(found.source) {
		l.tried, l.fileErr = found, &Error{File: l.path, Err: errors.New("is empty: to go back to the defaults, write {} in it")}
	} else {
		l.fileErr = l.load(found)
	}
	if l.fileErr != nil {
		l.log.Error("the policy was not reloaded, and the last good one stays", "error", l.fileErr, "version", l.Current().Version)
	}
}

func (l *Live) load(found reading) error {
	if l.tried = found; found.err != nil {
		return found.err
	}
	p, err := parse(l.path, found.source, l.opts)
	if err != nil {
		return err
	}
	return l.swap(p)
}

func (l *Live) reapply() {
	if err := l.swap(l.Current()); err != nil {
		l.overrideErr = fmt.Errorf("apply the overrides: %w", err)
		l.log.Error("the overrides were not applied", "error", err)
	}
}

func (l *Live) swap(p *Policy) error {
	l.overrides = slices.DeleteFunc(l.overrides, expired)
	next, misfits := withFitting(p, l.overrides)
	if err := l.prepare(next); err != nil {
		return err
	}
	if l.overrideErr = misfits; misfits != nil {
		l.log.Error("an override does not fit the policy, and is ignored", "error", misfits)
	}
	if old := l.current.Swap(next); old != nil {
		l.log.Info("a new policy is in force", "version", next.Version, "previous", old.Version, "overrides", len(next.Overrides))
	}
	return nil
}

// withFitting leaves out overrides that the file has since made invalid, such as a burst for what
// is now a window, so that an old override can never keep a new file out.
func withFitting(p *Policy, overrides []Override) (_ *Policy, misfits error) {
	if all, err := p.With(overrides); err == nil {
		return all, nil
	}
	var fitting []Override
	for _, o := range overrides {
		if _, err := p.With(append(fitting, o)); err != nil {
			misfits = errors.Join(misfits, fmt.Errorf("the override of %s: %w", o.Target(), asOverrideField(err)))
		} else {
			fitting = append(fitting, o)
		}
	}
	next, _ := p.With(fitting) // it has just passed
	return next, misfits
}
