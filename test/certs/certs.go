// Package certs makes a private certificate authority, and a certificate from it for servers on loopback.
package certs

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// Files are the paths of PEM files.
type Files struct {
	CA string
	// KeyAndCert holds the server's key and its certificate, and serves wherever either is asked for.
	KeyAndCert string
	// Server makes a Go listener present that certificate.
	Server *tls.Config
}

// New makes files that last as long as the test.
func New(t testing.TB) *Files {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	issue := func(subject, issuer *x509.Certificate, issuerKey *ecdsa.PrivateKey) ([]byte, *ecdsa.PrivateKey) {
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		check(err)
		if issuerKey == nil {
			issuerKey = key
		}
		subject.NotBefore, subject.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
		der, err := x509.CreateCertificate(rand.Reader, subject, issuer, key.Public(), issuerKey)
		check(err)
		return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), key
	}
	authority := &x509.Certificate{Subject: pkix.Name{CommonName: "Test CA"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	ca, caKey := issue(authority, authority, nil)
	cert, key := issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "localhost"}, DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}, authority, caKey)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	check(err)
	both := slices.Concat(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), cert)
	pair, err := tls.X509KeyPair(both, both)
	check(err)

	dir := t.TempDir()
	files := &Files{filepath.Join(dir, "ca.pem"), filepath.Join(dir, "server.pem"), &tls.Config{Certificates: []tls.Certificate{pair}}}
	check(os.WriteFile(files.CA, ca, 0o600))
	check(os.WriteFile(files.KeyAndCert, both, 0o600))
	return files
}
