package server

import "github.com/otp/otp/internal/api/reference"

func (s *Server) addReference() error {
	s.Router.Add(reference.Routes()...)
	return nil
}
