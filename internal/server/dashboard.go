package server

func (s *Server) addDashboard() error { return nil }
