package server

func (s *Server) addGateway() error { return nil }
