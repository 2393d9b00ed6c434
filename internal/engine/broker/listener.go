package broker

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// maxRequestBytes is twice the largest record. Text, such as an HTTP request, reads as a larger size.
const maxRequestBytes = 128 << 20

// listener gives kfake connections only once the broker is set up, and only requests that it can take.
type listener struct {
	net.Listener
	opened chan struct{}
	open   func()
}

func listen(addr string) (*listener, error) {
	tcpAddr, err := net.ResolveTCPAddr("tcp", addr)
	if err != nil {
		return nil, err
	}
	if !tcpAddr.IP.IsLoopback() {
		return nil, errors.New("it serves this machine only: give an address such as 127.0.0.1:9092")
	}
	socket, err := net.ListenTCP("tcp", tcpAddr)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, errors.New("the port is in use")
	} else if err != nil {
		return nil, err
	}
	opened := make(chan struct{})
	return &listener{socket, opened, sync.OnceFunc(func() { close(opened) })}, nil
}

// Accept fails only after Close, because kfake stops listening for good at the first error.
func (l *listener) Accept() (net.Conn, error) {
	<-l.opened
	for {
		conn, err := l.Listener.Accept()
		if err == nil {
			return &checkedConn{Conn: conn, in: bufio.NewReader(conn)}, nil
		}
		if errors.Is(err, net.ErrClosed) {
			return nil, err
		}
		time.Sleep(100 * time.Millisecond) // out of file descriptors, most likely
	}
}

func (l *listener) Close() error {
	defer l.open()
	return l.Listener.Close()
}

// checkedConn ends a connection that does not speak Kafka. kfake allocates whatever size a request claims,
// and panics on a request type that it does not know, which would take this whole process down.
type checkedConn struct {
	net.Conn
	in   *bufio.Reader
	left int // of the current request
}

func (c *checkedConn) Read(p []byte) (int, error) {
	if c.left == 0 {
		head, err := c.in.Peek(6) // the size, then the type
		if err != nil {
			return 0, err
		}
		size, key := binary.BigEndian.Uint32(head), int16(binary.BigEndian.Uint16(head[4:]))
		if size < 2 || size > maxRequestBytes || kmsg.RequestForKey(key) == nil {
			return 0, errors.New("not a Kafka request")
		}
		c.left = 4 + int(size)
	}
	n, err := c.in.Read(p[:min(len(p), c.left)])
	c.left -= n
	return n, err
}

// refuseEmptyPasswords closes a hole in kfake, which lets in any unknown user who gives an empty password.
func refuseEmptyPasswords(cluster *kfake.Cluster) {
	cluster.ControlKey(int16(kmsg.SASLAuthenticate), func(req kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		if bytes.HasSuffix(req.(*kmsg.SASLAuthenticateRequest).SASLAuthBytes, []byte{0}) { // identity NUL user NUL password
			return nil, errors.New("empty password"), true
		}
		return nil, nil, false
	})
}
