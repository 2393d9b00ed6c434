package ops

import (
	"fmt"
	"net/netip"
	"net/url"
	"strings"
)

// ParseURL parses a URL that may hold a password. Unlike url.Parse's, its errors quote nothing.
func ParseURL(flag, text, example string) (*url.URL, error) {
	u, err := url.Parse(text)
	// An @ this late means that a password was cut short, and its pieces would show in errors as a host or a database.
	if err != nil || u.Host == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return nil, fmt.Errorf("%s is not a URL like %s; percent-encode any / ? # %% or space in the password", flag,
			example)
	}
	return u, nil
}

// IsLoopback tells whether a host, with or without its port, is this machine by its name alone.
func IsLoopback(hostAndPort string) bool {
	host := (&url.URL{Host: hostAndPort}).Hostname()
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
