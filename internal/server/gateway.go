package server

import "github.com/otp/otp/internal/api/gateway"

func (s *Server) addGateway() error {
	s.Router.Add(gateway.Routes(s.Guard, s.Settings.TrustedProxies, s.Recorder)...)
	return nil
}
