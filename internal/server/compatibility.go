package server

import "github.com/otp/otp/internal/sender"

func (s *Server) addCompatibility() error { return nil }

func (s *Server) substitute() sender.Provider { return s.Settings.Substitute }
