package auth

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/base/workspace"
)

// CallbackPath is where the provider sends a browser back to.
const CallbackPath = "/api/v1/auth/oidc/callback"

// ErrProvider says that the OIDC provider failed, or that its answer cannot be accepted. Its text holds no secret.
var ErrProvider = errors.New("signing in through the OIDC provider failed")

// OIDCConfig describes Synapsee as a client of an OpenID Connect provider.
type OIDCConfig struct {
	Issuer       string      `placeholder:"URL" help:"Let people sign in through this OpenID Connect provider. It puts keys in force."`
	ClientID     string      `placeholder:"ID" help:"Synapsee's client id at the provider."`
	ClientSecret string      `placeholder:"SECRET" help:"Its secret, unless it is a public client."`
	Scopes       []string    `default:"profile,email" help:"Scopes to ask for besides openid. Some providers want groups here."`
	GroupsClaim  string      `default:"groups" help:"The claim that holds a user's groups, in the ID token or else in UserInfo."`
	Groups       []GroupRule `name:"group" sep:";" placeholder:"GROUP=WORKSPACE:ROLE" help:"Give a group a role in a workspace, or with * in all. Repeatable."`
	CAFile       string      `name:"tls-ca" placeholder:"FILE" help:"PEM certificates to trust for the provider instead of the system's."`
}

// provider is found at the first sign-in, so that its outage keeps no API process from starting.
type provider struct {
	cfg      OIDCConfig
	redirect string
	client   *http.Client
	found    atomic.Pointer[oidc.Provider]
}

func newProvider(cfg OIDCConfig, publicURL string) (*provider, error) {
	if cfg.Issuer == "" {
		if cfg.ClientID != "" || len(cfg.Groups) > 0 {
			return nil, errors.New("OIDC needs --oidc-issuer")
		}
		return nil, nil
	}
	issuer, err := url.Parse(cfg.Issuer)
	if err != nil || issuer.Scheme != "https" && (issuer.Scheme != "http" || !ops.IsLoopback(issuer.Host)) {
		return nil, errors.New("--oidc-issuer must be an https URL")
	}
	if cfg.ClientID == "" || len(cfg.Groups) == 0 {
		return nil, errors.New("--oidc-issuer needs --oidc-client-id and at least one --oidc-group")
	}
	public, err := url.Parse(strings.TrimRight(publicURL, "/"))
	if err != nil || public.Host == "" || public.Path != "" || public.Scheme != "https" && public.Scheme != "http" {
		return nil, errors.New("--oidc-issuer needs a --public-url like https://synapsee.example.com")
	}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{}, IdleConnTimeout: time.Minute,
	}
	p := &provider{
		cfg: cfg, redirect: public.String() + CallbackPath,
		client: &http.Client{Transport: transport, Timeout: 10 * time.Second},
	}
	return p, ops.TrustOnly(transport.TLSClientConfig, "--oidc-tls-ca", cfg.CAFile)
}

func (p *provider) discover(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	found := p.found.Load()
	if found == nil {
		var err error
		found, err = oidc.NewProvider(oidc.ClientContext(ctx, p.client), p.cfg.Issuer)
		if err != nil {
			return nil, nil, fmt.Errorf("%w: %.300s", ErrProvider, err.Error())
		}
		p.found.Store(found)
	}
	endpoint := found.Endpoint()
	if strings.TrimSpace(p.cfg.ClientSecret) == "" { // a public client must not present an empty password
		endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	return found, &oauth2.Config{
		ClientID: p.cfg.ClientID, ClientSecret: strings.TrimSpace(p.cfg.ClientSecret), Endpoint: endpoint,
		RedirectURL: p.redirect, Scopes: append([]string{oidc.ScopeOpenID}, p.cfg.Scopes...),
	}, nil
}

// redeem trades a code for the user whom the ID token describes.
func (p *provider) redeem(ctx context.Context, code string, a attempt) (visit, error) {
	found, client, err := p.discover(ctx)
	if err != nil {
		return visit{}, err
	}
	ctx = oidc.ClientContext(ctx, p.client)
	tokens, err := client.Exchange(ctx, code, oauth2.VerifierOption(a.Verifier))
	if refusal, is := errors.AsType[*oauth2.RetrieveError](err); is {
		// The rest of the answer may quote the request, with the client's secret.
		return visit{}, fmt.Errorf("%w: it refused the code: HTTP %d %.40s", ErrProvider,
			refusal.Response.StatusCode, refusal.ErrorCode)
	} else if err != nil {
		return visit{}, fmt.Errorf("%w: %w", ErrProvider, err)
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := found.Verifier(&oidc.Config{ClientID: p.cfg.ClientID}).Verify(ctx, raw)
	if err != nil {
		return visit{}, fmt.Errorf("%w: the ID token is not valid: %.300s", ErrProvider, err.Error())
	}
	var claims map[string]any
	if err := token.Claims(&claims); err != nil || token.Nonce != a.Nonce || token.Subject == "" {
		return visit{}, fmt.Errorf("%w: the ID token was not made for this sign-in", ErrProvider)
	}
	// The library asks only that this client be among the audience.
	if party, named := claims["azp"]; named && party != p.cfg.ClientID {
		return visit{}, fmt.Errorf("%w: the ID token was issued to another client", ErrProvider)
	}
	if graph := p.graphURL(found); graph != "" && p.hasOverage(claims) {
		claims[p.cfg.GroupsClaim], err = p.entraGroups(ctx, graph, tokens)
		if err != nil {
			return visit{}, err
		}
		return p.user(token.Subject, claims)
	}
	// In the code flow, a provider may give what the scopes ask for only as UserInfo.
	if claims[p.cfg.GroupsClaim] == nil && found.UserInfoEndpoint() != "" {
		info, err := found.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
		if err != nil || info.Subject != token.Subject || info.Claims(&claims) != nil { // its error may quote the access token
			return visit{}, fmt.Errorf(
				"%w: the ID token lacks the claim %q, and UserInfo gave no answer about this user",
				ErrProvider, p.cfg.GroupsClaim)
		}
	}
	if p.hasOverage(claims) {
		return visit{}, fmt.Errorf("%w: %s", ErrProvider, tooManyGroups)
	}
	return p.user(token.Subject, claims)
}

func (p *provider) user(subject string, claims map[string]any) (visit, error) {
	if verified := claims["email_verified"]; verified != true && verified != "true" { // Amazon Cognito sends text
		delete(claims, "email") // anyone may have typed it
	}
	text := func(claim string) string {
		value, _ := claims[claim].(string)
		return value
	}
	groups := []string{text(p.cfg.GroupsClaim)}
	list, _ := claims[p.cfg.GroupsClaim].([]any)
	for _, item := range list {
		if group, isText := item.(string); isText {
			groups = append(groups, group)
		}
	}
	v := visit{
		subject: subject, name: cmp.Or(text("email"), text("preferred_username"), text("name"), subject),
		groups: p.cfg.mapped(groups),
	}
	if len(v.groups) == 0 {
		return visit{}, fmt.Errorf("%w: no --oidc-group names a value of your claim %q",
			workspace.ErrForbidden, p.cfg.GroupsClaim)
	}
	return v, nil
}
