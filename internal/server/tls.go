package server

import (
	"crypto/tls"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// TLS serves the certificate in two PEM files. It reads them again at most once a minute, so a
// renewal needs no restart, and keeps the last good pair.
func TLS(certFile, keyFile string, log *slog.Logger) (*tls.Config, error) {
	var current atomic.Pointer[tls.Certificate]
	load := func() error {
		pair, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err == nil {
			current.Store(&pair)
		}
		return err
	}
	if err := load(); err != nil {
		return nil, err
	}
	again := &rate.Sometimes{Interval: time.Minute}
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		again.Do(func() {
			if err := load(); err != nil {
				log.Error("the TLS certificate could not be read again", "error", err)
			}
		})
		return current.Load(), nil
	}}, nil
}
