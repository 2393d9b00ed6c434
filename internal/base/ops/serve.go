package ops

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"
)

// DrainTimeout is how long work in flight may go on after a service is told to stop.
const DrainTimeout = 15 * time.Second

// TLSConfig turns on TLS for a process's listeners.
type TLSConfig struct {
	CertFile string `name:"tls-cert" placeholder:"FILE" help:"PEM certificate chain. With --tls-key, listeners speak TLS only."`
	KeyFile  string `name:"tls-key" placeholder:"FILE" help:"PEM private key of --tls-cert."`
}

// Load returns the server's TLS settings, or nil when TLS is off.
func (c TLSConfig) Load() (*tls.Config, error) {
	if c == (TLSConfig{}) {
		return nil, nil
	}
	if c.CertFile == "" || c.KeyFile == "" {
		return nil, errors.New("--tls-cert and --tls-key go together")
	}
	certificate, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("load the TLS certificate: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}}, nil
}

// Serve serves handler on listener until ctx ends, then gives requests in flight DrainTimeout to finish.
// It closes the listener.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, security TLSConfig) error {
	defer listener.Close()
	tlsConfig, err := security.Load()
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler: handler, TLSConfig: tlsConfig, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() {
		if tlsConfig != nil {
			failed <- server.ServeTLS(listener, "", "")
		} else {
			failed <- server.Serve(listener)
		}
	}()
	select {
	case err := <-failed:
		return fmt.Errorf("serve %s: %w", listener.Addr(), err)
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), DrainTimeout)
	defer cancel()
	if err := server.Shutdown(drain); err != nil {
		return fmt.Errorf("drain %s: %w", listener.Addr(), err)
	}
	return nil
}
