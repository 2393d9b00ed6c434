package localstack

import (
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"net/url"
	"strconv"
)

const loopback = "127.0.0.1"

// Ports come from below the range that systems give to outgoing connections,
// so that none of those takes an engine's port while the engine restarts.
const firstPort, lastPort = 20000, 32767

// loopbackAddr returns a free loopback address, with the port of the address last if that is free.
func loopbackAddr(last string) (addr string, err error) {
	port := portOf(last)
	for range 100 {
		if port == "" {
			port = strconv.Itoa(firstPort + mathrand.IntN(lastPort-firstPort+1))
		}
		var probe net.Listener
		if probe, err = net.Listen("tcp", net.JoinHostPort(loopback, port)); err == nil {
			return probe.Addr().String(), probe.Close()
		}
		port = ""
	}
	return "", fmt.Errorf("find a free port: %w", err)
}

func portOf(addr string) string {
	_, port, _ := net.SplitHostPort(addr)
	return port
}

// addrAndPassword returns an address and a password for an engine, keeping what it can of the engine's last URL.
func addrAndPassword(lastURL string) (addr, password string, err error) {
	if last, err := url.Parse(lastURL); err == nil {
		addr = last.Host
		password, _ = last.User.Password()
	}
	addr, err = loopbackAddr(addr)
	return addr, keepOrGenerate(password), err
}

func keepOrGenerate(password string) string {
	if password != "" {
		return password
	}
	return rand.Text()
}
