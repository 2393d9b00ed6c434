package localstack

import (
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"net/url"
	"strconv"
	"syscall"
)

const loopback = "127.0.0.1"

// Ports come from below the range that systems give to outgoing connections,
// so that none of those takes an engine's port while the engine restarts.
const firstPort, lastPort = 20000, 32767

// loopbackAddr returns a free loopback address, with the port of the address last if that is free.
func loopbackAddr(last string) (addr string, err error) {
	port, _ := strconv.Atoi(portOf(last))
	for range 100 {
		if port == 0 {
			port = firstPort + mathrand.IntN(lastPort-firstPort+1)
		}
		if err = tryBind(port); err == nil {
			return net.JoinHostPort(loopback, strconv.Itoa(port)), nil
		}
		port = 0
	}
	return "", fmt.Errorf("find a free port: %w", err)
}

// tryBind checks that a loopback port is free. With net.Listen, a child that is being started at that moment
// would inherit the socket and keep the port busy until its exec.
func tryBind(port int) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(socket)
	if err := syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1); err != nil {
		return err
	}
	return syscall.Bind(socket, &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}})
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
