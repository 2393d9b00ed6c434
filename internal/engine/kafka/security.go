package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/aws"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/synapsee/synapsee/internal/base/ops"
)

// OAuthConfig says where the tokens for SASL's OAUTHBEARER come from.
type OAuthConfig struct {
	TokenURL   string            `name:"kafka-oauth-token-url" placeholder:"URL" help:"For oauthbearer: where to get tokens, with --kafka-user and --kafka-password as the client's id and secret."`
	Params     map[string]string `name:"kafka-oauth-params" placeholder:"KEY=VALUE;..." help:"For oauthbearer: more to ask the token URL with, such as scope or audience."`
	CAFile     string            `name:"kafka-oauth-tls-ca" placeholder:"FILE" help:"For oauthbearer: PEM certificates to trust at the token URL instead of the system's."`
	TokenFile  string            `name:"kafka-oauth-token-file" placeholder:"FILE" help:"For oauthbearer: a token that something else keeps fresh, in place of a token URL."`
	Extensions map[string]string `name:"kafka-oauth-extensions" placeholder:"KEY=VALUE;..." help:"For oauthbearer: SASL extensions to send the broker."`
}

const tokenTimeout = 10 * time.Second

func (c Config) security() ([]kgo.Opt, error) {
	var opts []kgo.Opt
	if c.TLS || c.CAFile != "" || c.CertFile != "" || c.KeyFile != "" {
		config, err := c.tlsConfig()
		if err != nil {
			return nil, err
		}
		opts = append(opts, kgo.DialTLSConfig(config))
	}
	mechanism, err := c.mechanism()
	if mechanism != nil {
		opts = append(opts, kgo.SASL(mechanism))
	}
	return opts, err
}

func (c Config) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{}
	if err := ops.TrustOnly(config, "--kafka-tls-ca", c.CAFile); err != nil {
		return nil, err
	}
	if c.CertFile == "" && c.KeyFile != "" {
		return nil, errors.New("--kafka-tls-key needs --kafka-tls-cert")
	}
	if c.CertFile == "" {
		return config, nil
	}
	// Read for each connection, so that a renewed certificate needs no restart.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(c.CertFile, cmp.Or(c.KeyFile, c.CertFile))
		if err != nil {
			return nil, fmt.Errorf("--kafka-tls-cert and --kafka-tls-key: %w", err)
		}
		return &pair, nil
	}
	_, err := config.GetClientCertificate(nil)
	return config, err
}

// mechanism gives nil if SASL is off.
func (c Config) mechanism() (sasl.Mechanism, error) {
	switch {
	case c.User == "" && c.Password != "":
		return nil, errors.New("--kafka-password needs --kafka-user")
	case c.SASL == "oauthbearer":
		return c.oauthBearer()
	case c.OAuth.TokenURL != "" || c.OAuth.TokenFile != "":
		return nil, errors.New("an OAuth token needs --kafka-sasl oauthbearer")
	case c.SASL == "aws-msk-iam":
		return c.awsIAM()
	case c.User == "":
		return nil, nil
	case c.SASL == "scram-sha-256":
		return scram.Auth{User: c.User, Pass: c.Password}.AsSha256Mechanism(), nil
	case c.SASL == "scram-sha-512":
		return scram.Auth{User: c.User, Pass: c.Password}.AsSha512Mechanism(), nil
	}
	return plain.Auth{User: c.User, Pass: c.Password}.AsMechanism(), nil
}

// awsIAM signs with the keys that it is given. It asks no metadata or token service for any.
func (c Config) awsIAM() (sasl.Mechanism, error) {
	auth := aws.Auth{AccessKey: c.User, SecretKey: c.Password}
	if c.User == "" {
		auth.AccessKey = os.Getenv("AWS_ACCESS_KEY_ID")
		auth.SecretKey = os.Getenv("AWS_SECRET_ACCESS_KEY")
		auth.SessionToken = os.Getenv("AWS_SESSION_TOKEN")
	}
	if auth.AccessKey == "" || auth.SecretKey == "" {
		return nil, errors.New("--kafka-sasl aws-msk-iam needs an access key: set --kafka-user and --kafka-password, " +
			"or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	return auth.AsManagedStreamingIAMMechanism(), nil
}

func (c Config) oauthBearer() (sasl.Mechanism, error) {
	if (c.OAuth.TokenURL == "") == (c.OAuth.TokenFile == "") {
		return nil, errors.New(
			"--kafka-sasl oauthbearer needs one of --kafka-oauth-token-url and --kafka-oauth-token-file")
	}
	var tokens oauth2.TokenSource = tokenFile(c.OAuth.TokenFile)
	if c.OAuth.TokenURL != "" {
		var err error
		if tokens, err = c.clientCredentials(); err != nil {
			return nil, err
		}
	}
	return oauth.Oauth(func(context.Context) (oauth.Auth, error) {
		token, err := tokens.Token()
		if err != nil {
			return oauth.Auth{}, fmt.Errorf("get an OAuth token for Kafka: %w", err)
		}
		return oauth.Auth{Token: token.AccessToken, Extensions: c.OAuth.Extensions}, nil
	}), nil
}

// tokenFile is read at each login.
type tokenFile string

func (path tokenFile) Token() (*oauth2.Token, error) {
	text, err := os.ReadFile(string(path))
	return &oauth2.Token{AccessToken: strings.TrimSpace(string(text))}, err
}

func (c Config) clientCredentials() (oauth2.TokenSource, error) {
	endpoint, err := url.Parse(c.OAuth.TokenURL)
	if err != nil || endpoint.Scheme != "https" && (endpoint.Scheme != "http" || !ops.IsLoopback(endpoint.Host)) {
		return nil, errors.New("--kafka-oauth-token-url gets the client's secret, so it must start with https://")
	}
	if c.User == "" {
		return nil, errors.New("--kafka-oauth-token-url needs the client's id in --kafka-user")
	}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{}, DisableKeepAlives: true,
	}
	if err := ops.TrustOnly(transport.TLSClientConfig, "--kafka-oauth-tls-ca", c.OAuth.CAFile); err != nil {
		return nil, err
	}
	client := &http.Client{
		Transport: transport, Timeout: tokenTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	config := clientcredentials.Config{
		ClientID: c.User, ClientSecret: c.Password, TokenURL: c.OAuth.TokenURL, EndpointParams: url.Values{},
	}
	for key, value := range c.OAuth.Params {
		config.EndpointParams.Set(key, value)
	}
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, client)
	return oauth2.ReuseTokenSourceWithExpiry(nil, renewingTokens{ctx, &config}, time.Minute), nil
}

// renewingTokens gets a new token at each call.
type renewingTokens struct {
	ctx    context.Context //nolint:containedctx // it only carries the HTTP client
	config *clientcredentials.Config
}

func (r renewingTokens) Token() (*oauth2.Token, error) {
	token, err := r.config.Token(r.ctx)
	if err == nil && token.Expiry.IsZero() { // or it would be used for ever
		token.Expiry = time.Now()
	}
	return token, err
}
