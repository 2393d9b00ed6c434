package alerts

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/url"
	"strings"
	"testing"
	"time"
)

func TestRetryAfter(t *testing.T) {
	now := time.Date(2027, 1, 2, 3, 0, 0, 0, time.UTC)
	for value, want := range map[string]time.Duration{"": 0, "soon": 0, "30": 30 * time.Second, "Sat, 02 Jan 2027 03:10:00 GMT": 10 * time.Minute, "99999999999": 16 * time.Hour} {
		if got := retryAfter(value, now); got != want {
			t.Errorf("%q: got %s, want %s", value, got, want)
		}
	}
}

func TestErrorsNameNoPartOfTheURL(t *testing.T) {
	const host = "token.example.com"
	for want, cause := range map[string]error{
		"no such host": &net.OpError{Op: "dial", Err: &net.DNSError{Name: host, Err: "no such host"}},
		"another host": &tls.CertificateVerificationError{Err: x509.HostnameError{Host: host, Certificate: &x509.Certificate{}}},
	} {
		if got := explain(&url.Error{URL: "https://" + host + "/token", Err: cause}).Error(); !strings.Contains(got, want) || strings.Contains(got, "token") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
