// Package proxy stands between a client and a server on loopback, to end TLS or to cut their connections.
package proxy

import (
	"crypto/tls"
	"io"
	"net"
	"sync"
	"testing"
)

// Proxy passes on TCP connections.
type Proxy struct {
	// Addr is the host and port to connect to.
	Addr string

	mu     sync.Mutex
	target string
	open   map[net.Conn]bool
}

// Start listens until the test ends, over TLS unless security is nil. Without a target it hangs up on every caller.
func Start(t testing.TB, target string, security *tls.Config) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	if security != nil {
		listener = tls.NewListener(listener, security)
	}
	p := &Proxy{Addr: listener.Addr().String(), target: target, open: map[net.Conn]bool{}}
	t.Cleanup(func() { listener.Close(); p.Point("") })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client)
		}
	}()
	return p
}

// Point cuts every connection, sends later ones to a new target, and returns the old one.
func (p *Proxy) Point(target string) (before string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before, p.target = p.target, target
	for client := range p.open {
		client.Close()
	}
	return before
}

func (p *Proxy) serve(client net.Conn) {
	p.mu.Lock()
	target := p.target
	p.open[client] = true
	p.mu.Unlock()
	defer func() {
		client.Close()
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.open, client)
	}()
	if target == "" {
		return
	}
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client) // either side's end is the end of both
		server.Close()
	}()
	_, _ = io.Copy(client, server)
}
