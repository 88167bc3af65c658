package server

import "net/http"

func (s *Server) backupRoute() http.Handler { return http.NotFoundHandler() }
