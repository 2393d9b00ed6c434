package ops

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
)

// TrustOnly makes a client trust the certificates in a PEM file instead of the system's.
// Without a file it does nothing. client is nil for a connection without TLS, and flag names the setting in errors.
func TrustOnly(client *tls.Config, flag, file string) error {
	if file == "" {
		return nil
	}
	if client == nil {
		return fmt.Errorf("%s is set, but the URL does not ask for TLS", flag)
	}
	pem, err := os.ReadFile(file)
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	client.RootCAs = x509.NewCertPool()
	if !client.RootCAs.AppendCertsFromPEM(pem) {
		return fmt.Errorf("%s: %s holds no PEM certificate", flag, file)
	}
	return nil
}
