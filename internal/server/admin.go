package server

import (
	"github.com/otp/otp/internal/admin"
	"github.com/otp/otp/internal/api/operator"
	"github.com/otp/otp/internal/audit"
)

// admin returns what operators act through. It holds no state, so each user may have its own.
func (s *Server) admin() *admin.Service {
	return admin.New(admin.Options{
		Control: s.Control, Policy: s.Policy, Limiter: s.Limiter, Detector: s.Detector, Keys: s.Keys,
		Log: s.Audit, Reader: audit.NewReader(s.DB), Recorder: s.Recorder, Providers: s.Verify.Providers,
	})
}

func (s *Server) addAdmin() error {
	s.Router.Add(operator.Routes(s.admin(), s.Recorder.Fault)...)
	return nil
}
