package ops

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
)

// Probe fails unless a health route answers 200. It goes through no proxy.
func Probe(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	client := http.Client{Timeout: 2 * checkTimeout, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		report, _ := io.ReadAll(io.LimitReader(response.Body, 4096)) // the status says enough without it
		return fmt.Errorf("%s: %s: %s", request.URL.Redacted(), response.Status, bytes.TrimSpace(report))
	}
	return nil
}
