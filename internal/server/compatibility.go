package server

import (
	"errors"
	"path/filepath"

	"github.com/otp/otp/internal/api/supabase"
	"github.com/otp/otp/internal/api/testmode"
	"github.com/otp/otp/internal/api/twilio"
	"github.com/otp/otp/internal/audit"
	"github.com/otp/otp/internal/sender"
)

// addCompatibility adds the calls that other products' clients make, and those of test mode.
func (s *Server) addCompatibility() error {
	s.Router.Add(twilio.API{Verify: s.Verify, Admin: s.admin(), Counts: audit.NewReader(s.DB)}.Routes()...)
	s.Router.Add(supabase.Hook{Verify: s.Verify, Policy: s.Policy.Current, Store: s.Store, Keys: s.Keys, Recorder: s.Recorder}.Route())
	if s.Settings.Test {
		s.Log.Warn("test mode: no message is sent, and any app's key can read every code")
		s.Router.Add(testmode.Routes(&testmode.State{
			Inbox: s.Settings.Substitute.(*testmode.Inbox),
			Store: s.Store, Limiter: s.Limiter, Detector: s.Detector, Control: s.Control, Policy: s.Policy.Current,
		})...)
	}
	return nil
}

// checkTest keeps test mode, in which any app's key can erase all counters, away from what a real
// deployment stores. The data folder may be a real one's too, so test mode shares only its
// secrets, and keeps its database and journal in a folder within.
func (s *Settings) checkTest() error {
	switch {
	case !s.Test:
		return nil
	case s.Redis.URL != "":
		return errors.New("--test lets a caller erase every counter and code, so it never uses Redis: unset OTP_REDIS_URL")
	case s.DatabaseURL != "":
		return errors.New("--test would fill the audit log with made-up events, so it never uses Postgres: unset OTP_DATABASE_URL")
	}
	err := s.fillSecrets()
	s.DataDir = filepath.Join(s.DataDir, "test")
	return err
}

// intercept returns what refuses a send to one of test mode's failing numbers, or nil.
func (s *Server) intercept() func(phone string) error {
	if !s.Settings.Test {
		return nil
	}
	return testmode.Intercept
}

// substitute returns what takes every provider's messages, or nil. In test mode it makes the inbox.
func (s *Server) substitute() sender.Provider {
	if s.Settings.Test {
		s.Settings.Substitute = &testmode.Inbox{Next: s.Settings.Substitute}
	}
	return s.Settings.Substitute
}
