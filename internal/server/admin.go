package server

func (s *Server) addAdmin() error { return nil }
