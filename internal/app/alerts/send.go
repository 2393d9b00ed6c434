package alerts

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"syscall"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/synapsee/synapsee/internal/apitypes"
)

const sendTimeout = 15 * time.Second

// sender uses no proxy and follows no redirect, so that it connects only to addresses that it has checked.
var sender = &http.Client{
	Timeout:       sendTimeout,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Transport: &http.Transport{
		DialContext: (&net.Dialer{Control: func(_, address string,
			_ syscall.RawConn) error {
			return checkDial(address)
		}}).DialContext,
		IdleConnTimeout: 30 * time.Second, MaxResponseHeaderBytes: 64 << 10,
	},
}

// A refusal is an answer other than success. Its body is never read.
type refusal struct {
	status int
	wait   time.Duration
}

func (r refusal) Error() string {
	if r.status/100 == 3 {
		return fmt.Sprintf("the receiver answered %d, and redirects are not followed", r.status)
	}
	return fmt.Sprintf("the receiver answered %d", r.status)
}

// send makes one attempt. Its error holds neither the URL nor anything that the receiver said.
func (a Alert) send(ctx context.Context, d Delivery) error {
	body, err := webhookBody(d.Event, a.Format)
	if err != nil {
		return err
	}
	signer, err := webhooks.NewWebhook(a.secret)
	if err != nil {
		return err
	}
	now := time.Now()
	signature, err := signer.Sign(d.ID, now, body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.url, bytes.NewReader(body))
	if err != nil {
		return errNoWebURL
	}
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "User-Agent": {"Synapsee"},
		"Webhook-Id": {d.ID}, "Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)}, "Webhook-Signature": {signature},
	}
	response, err := sender.Do(request)
	if err != nil {
		return explain(err)
	}
	response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	return refusal{response.StatusCode, retryAfter(response.Header.Get("Retry-After"), now)}
}

// retryAfter reads seconds or a date, and gives at most the longest pause.
func retryAfter(value string, now time.Time) time.Duration {
	seconds, _ := strconv.ParseUint(value, 10, 32)
	wait := time.Duration(seconds) * time.Second
	if date, err := http.ParseTime(value); err == nil {
		wait = date.Sub(now)
	}
	return min(wait, slices.Max(pauses))
}

// explain leaves out the host's name too, which some services make the token.
func explain(err error) error {
	if errors.Is(err, errAddress) {
		return fmt.Errorf("the host %w", errAddress)
	}
	if failure, is := errors.AsType[*url.Error](err); is && failure.Timeout() {
		return fmt.Errorf("no answer within %s", sendTimeout)
	}
	if failure, is := errors.AsType[*net.DNSError](err); is {
		return errors.New("the host cannot be looked up: " + failure.Err)
	}
	if failure, is := errors.AsType[*net.OpError](err); is {
		return failure
	}
	if _, is := errors.AsType[x509.HostnameError](err); is {
		return errors.New("the receiver's certificate is for another host")
	}
	if failure, is := errors.AsType[*tls.CertificateVerificationError](err); is {
		return failure
	}
	return errors.New("the connection ended without an HTTP answer")
}

// Try sends a test message, once.
func (a Alert) Try(ctx context.Context) apitypes.Trial {
	if err := a.send(ctx, a.delivery(time.Now(), "test", rand.Text(), "/alerts",
		apitypes.AlertEventData{Text: "This is a test of the alert " + a.Name + "."})); err != nil {
		return apitypes.Trial{Error: err.Error()}
	}
	return apitypes.Trial{Delivered: true}
}
