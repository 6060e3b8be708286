package server

func (s *Server) addReference() error { return nil }
