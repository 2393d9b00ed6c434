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
	// beforeResponse holds back each response to a produce or a fetch. An error ends the connection instead.
	beforeResponse func(kmsg.Response) error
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
	return &listener{Listener: socket, opened: opened, open: sync.OnceFunc(func() { close(opened) })}, nil
}

// Accept fails only after Close, because kfake stops listening for good at the first error.
func (l *listener) Accept() (net.Conn, error) {
	<-l.opened
	for {
		conn, err := l.Listener.Accept()
		if err == nil {
			return &checkedConn{Conn: conn, in: bufio.NewReader(conn), beforeResponse: l.beforeResponse}, nil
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

	beforeResponse func(kmsg.Response) error
	mu             sync.Mutex
	// latest has the newest request first. kfake reads one ahead of the one that it answers.
	latest [2]requestHeader
}

type requestHeader struct {
	key, version int16
	correlation  uint32
}

func (c *checkedConn) Read(p []byte) (int, error) {
	if c.left == 0 {
		head, err := c.in.Peek(6) // the size, then the type
		if err != nil {
			return 0, err
		}
		size, key := binary.BigEndian.Uint32(head), int16(binary.BigEndian.Uint16(head[4:]))
		if size < 8 || size > maxRequestBytes || kmsg.RequestForKey(key) == nil {
			return 0, errors.New("not a Kafka request")
		}
		if head, err = c.in.Peek(12); err != nil {
			return 0, err
		}
		c.left = 4 + int(size)
		c.mu.Lock()
		c.latest[1] = c.latest[0]
		c.latest[0] = requestHeader{key, int16(binary.BigEndian.Uint16(head[6:])), binary.BigEndian.Uint32(head[8:])}
		c.mu.Unlock()
	}
	n, err := c.in.Read(p[:min(len(p), c.left)])
	c.left -= n
	return n, err
}

// Write gets one whole response from kfake.
func (c *checkedConn) Write(p []byte) (int, error) {
	c.mu.Lock()
	request := c.latest[1]
	if binary.BigEndian.Uint32(p[4:]) == c.latest[0].correlation {
		request = c.latest[0]
	}
	c.mu.Unlock()
	if key := kmsg.Key(request.key); key == kmsg.Produce || key == kmsg.Fetch {
		response := key.Response()
		response.SetVersion(request.version)
		body := p[8:]
		if response.IsFlexible() {
			body = body[1:] // no tags
		}
		if err := response.ReadFrom(body); err != nil {
			return 0, err
		}
		if err := c.beforeResponse(response); err != nil {
			return 0, err
		}
	}
	return c.Conn.Write(p)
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
