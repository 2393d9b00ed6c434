package alerts

import (
	"errors"
	"net/netip"
	"net/url"
	"slices"
)

// No error here quotes a URL, which may hold a token.
var (
	errNoWebURL = errors.New("must be an http or https URL of at most 2000 bytes")
	errAddress  = errors.New("leads to a link-local, metadata or multicast address, which is refused")
)

func parseWebURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || len(text) > 2000 || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errNoWebURL
	}
	return u, nil
}

// checkTarget refuses what can be seen in the URL. A name is checked at each connection, by the address that it has
// then.
func checkTarget(text string) (*url.URL, error) {
	u, err := parseWebURL(text)
	if err != nil {
		return nil, err
	}
	if address, err := netip.ParseAddr(u.Hostname()); err == nil {
		return u, checkAddress(address)
	}
	return u, nil
}

var (
	// metadata are the clouds' metadata services that are not link-local: AWS's and Google's over IPv6, and Alibaba's.
	metadata = []netip.Prefix{
		netip.MustParsePrefix("fd00:ec2::/32"), netip.MustParsePrefix("fd20:ce::254/128"),
		netip.MustParsePrefix("100.100.100.200/32"),
	}
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
)

// checkAddress lets loopback and private addresses pass, since a self-hosted server's receivers are often there.
func checkAddress(address netip.Addr) error {
	address = address.WithZone("").Unmap()
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	if address.IsLinkLocalUnicast() || address.IsMulticast() || address.IsUnspecified() ||
		slices.ContainsFunc(metadata, func(p netip.Prefix) bool { return p.Contains(address) }) {
		return errAddress
	}
	return nil
}

// checkDial takes the address and port that a dialer is about to connect to.
func checkDial(hostPort string) error {
	to, err := netip.ParseAddrPort(hostPort)
	if err != nil {
		return errAddress
	}
	return checkAddress(to.Addr())
}
