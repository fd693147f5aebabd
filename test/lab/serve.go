package lab

import (
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
)

// serve serves HTTPS on loopback, with the lab's certificate, until the lab stops.
func (l *Lab) serve(handler http.Handler) (url string) {
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{l.creds.pair}, MinVersion: tls.VersionTLS13}
	server.EnableHTTP2 = true
	server.Config.ErrorLog = silent()
	server.StartTLS()
	l.onStop(func() { _ = server.Config.Close() }) // server.Close would wait for open watches
	return server.URL
}

// silent is for servers whose connections are cut on purpose.
func silent() *log.Logger { return log.New(io.Discard, "", 0) }
