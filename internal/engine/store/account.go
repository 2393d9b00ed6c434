package store

import (
	"crypto/tls"
	"net/url"

	"github.com/ClickHouse/clickhouse-go/v2"
)

// Account is where and as whom a Store signs in.
type Account struct {
	Database, User, Password string
	// HTTPAddress is a URL without the above. It is empty for the native protocol.
	HTTPAddress string
	TLS         *tls.Config
}

// Account is for reaching the same server as another user.
func (s *Store) Account() Account {
	o := s.options
	a := Account{Database: o.Auth.Database, User: o.Auth.Username, Password: o.Auth.Password, TLS: o.TLS}
	if o.Protocol == clickhouse.HTTP {
		address := url.URL{Scheme: "http", Host: o.Addr[0], Path: o.HttpUrlPath}
		if o.TLS != nil {
			address.Scheme = "https"
		}
		a.HTTPAddress = address.String()
	}
	return a
}
