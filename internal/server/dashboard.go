package server

import (
	"errors"
	"net/url"
	"strings"

	"github.com/otp/otp/internal/api/dashboard"
)

func (s *Server) addDashboard() error {
	set := &s.Settings
	if set.TraceURL != "" && !isTraceURL(set.TraceURL) {
		return errors.New("OTP_TRACE_URL must be an http or https URL with {trace_id} in it, such as https://jaeger.example.com/trace/{trace_id}")
	}
	s.Router.Add(dashboard.Routes(dashboard.Options{
		Admin: s.admin(), Control: s.Control, Keys: s.Keys, Limiter: s.Limiter, Recorder: s.Recorder, Trouble: s.trouble,
		TrustedProxies: set.TrustedProxies, TraceURL: set.TraceURL, Version: set.Version,
	})...)
	return nil
}

func isTraceURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && strings.Contains(text, "{trace_id}")
}
