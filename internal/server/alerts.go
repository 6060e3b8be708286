package server

func (s *Server) addAlerts() error { return nil }
