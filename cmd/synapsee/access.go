package main

import (
	"context"
	"fmt"
	"net"

	"github.com/synapsee/synapsee/internal/app/auth"
)

// openKeys reads the keys, and refuses listeners that would show a service without keys to other machines.
// With enforce, keys are in force even if there is none.
func (p *process) openKeys(
	ctx context.Context, cfg auth.KeyConfig, enforce bool, listeners ...net.Listener,
) (err error) {
	table := auth.KeyTable{Store: p.store}
	if err := table.AddInitial(ctx, cfg, p.log); err != nil {
		return err
	}
	if enforce {
		if err := table.Enforce(ctx); err != nil {
			return err
		}
	}
	if p.keys, err = auth.NewKeyRing(ctx, table, p.log); err != nil {
		return err
	}
	for _, listener := range listeners {
		if !p.keys.InForce() && !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
			return fmt.Errorf("there are no keys, so %s would be open to anyone: run `synapsee keys create --role admin` "+
				"or set --admin-key, or listen on 127.0.0.1", listener.Addr())
		}
	}
	return nil
}

// openGate is openKeys for a process that browsers sign in to.
func (p *process) openGate(
	ctx context.Context, cfg auth.KeyConfig, browsers auth.SignInConfig, listeners ...net.Listener,
) (err error) {
	if err := browsers.Validate(); err != nil { // first, since a mistaken --oidc-issuer would put keys in force for good
		return err
	}
	if err := p.openKeys(ctx, cfg, browsers.OIDC.Issuer != "", listeners...); err != nil {
		return err
	}
	p.gate, err = auth.NewGate(browsers, p.keys, p.store)
	return err
}
