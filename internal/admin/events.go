package admin

import (
	"context"
	"iter"
	"time"

	"github.com/otp/otp/internal/audit"
	"github.com/otp/otp/internal/control"
	"github.com/otp/otp/internal/phone"
)

// Events returns a page of the audit log, newest first.
func (s *Service) Events(ctx context.Context, key *control.Key, f audit.Filter) (audit.Page, error) {
	return readPage(ctx, key, f, s.o.Reader.Events)
}

// Follow returns the events that have arrived since f.Cursor. See audit.Reader's Follow.
func (s *Service) Follow(ctx context.Context, key *control.Key, f audit.Filter) (audit.Page, error) {
	return readPage(ctx, key, f, s.o.Reader.Follow)
}

func readPage(ctx context.Context, key *control.Key, f audit.Filter, read func(context.Context, audit.Filter) (audit.Page, error)) (audit.Page, error) {
	masked, err := masks(key, &f)
	if err != nil {
		return audit.Page{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	page, err := read(ctx, f)
	for i := 0; masked && i < len(page.Events); i++ {
		maskEvent(&page.Events[i])
	}
	return page, err
}

// Export yields all the events that match, in flat memory. An error, a refusal included, is the
// last thing yielded. The whole may take any time, but no one wait for the database may.
func (s *Service) Export(ctx context.Context, key *control.Key, f audit.Filter, order audit.Order) iter.Seq2[*audit.Event, error] {
	return func(yield func(*audit.Event, error) bool) {
		masked, err := masks(key, &f)
		if err != nil {
			yield(nil, err)
			return
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		stalled := time.AfterFunc(bulkTimeout, cancel)
		defer stalled.Stop()
		for e, err := range s.o.Reader.Scan(ctx, f, order) {
			stalled.Stop()
			if masked && err == nil {
				maskEvent(e)
			}
			if !yield(e, err) {
				return
			}
			stalled.Reset(bulkTimeout)
		}
	}
}

// Counts says how many events there were, and what they cost.
func (s *Service) Counts(ctx context.Context, key *control.Key, q audit.CountQuery) (audit.Counts, error) {
	if _, err := masks(key, &q.Filter); err != nil {
		return audit.Counts{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return s.o.Reader.Counts(ctx, q)
}

// Top ranks phones, ranges, IPs or accounts.
func (s *Service) Top(ctx context.Context, key *control.Key, q audit.TopQuery) ([]audit.Leader, error) {
	masked, err := masks(key, &q.Filter)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	leaders, err := s.o.Reader.Top(ctx, q)
	if masked && (q.By == audit.Phones || q.By == audit.Accounts) {
		for i := range leaders {
			leaders[i].Name = phone.Scrub(leaders[i].Name)
		}
	}
	return leaders, err
}

// AddressUse says which IPs each app has passed with its sends since a time.
func (s *Service) AddressUse(ctx context.Context, key *control.Key, since time.Time) ([]audit.AddressUse, error) {
	if err := require(key, control.RoleViewer); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return s.o.Reader.AddressUse(ctx, since)
}
