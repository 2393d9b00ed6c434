package llm

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/synapsee/synapsee/internal/run/resolve"
)

// azureHost matches the three names of an Azure resource, in the public, US government and Chinese clouds.
var azureHost = regexp.MustCompile(`\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)$`)

// isOpenAI tells OpenAI's and Azure's own servers, whose newer models take tools only through the Responses API.
func isOpenAI(address string) bool {
	u, _ := url.Parse(address) // New has checked it
	host := "." + strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	// Azure's older routes, /models and /openai/deployments/NAME, have only Chat Completions.
	isOlder := strings.HasPrefix(u.Path, "/models") || strings.Contains(u.Path, "/deployments/")
	return address == "" || strings.HasSuffix(host, ".api.openai.com") || azureHost.MatchString(host) && !isOlder
}

// openAIOptions are for a service, which unlike the SDK's client reads no environment.
func openAIOptions(cfg Config) []option.RequestOption {
	options := []option.RequestOption{option.WithEnvironmentProduction()}
	if cfg.URL != "" {
		options = append(options, option.WithBaseURL(cfg.URL))
	}
	if cfg.Key != "" {
		options = append(options, option.WithAPIKey(cfg.Key))
	}
	return options
}

// openAIRefusal reads the response itself, since the SDK keeps only an error of OpenAI's own shape.
func openAIRefusal(err error, response *http.Response) error {
	if response != nil && response.StatusCode >= http.StatusBadRequest {
		body, _ := io.ReadAll(response.Body) // it is in memory
		return refusal{response.StatusCode, string(body)}
	}
	if broken, is := errors.AsType[*ssestream.StreamError](err); is {
		return refusal{body: string(broken.Event.Data)}
	}
	return err
}

// openAITokens takes totals that include their parts.
func openAITokens(input, cacheRead, cacheWrite, generated, reasoning int64) resolve.Tokens {
	return resolve.Tokens{
		Fresh: max(0, input-cacheRead-cacheWrite), CacheRead: cacheRead, CacheWrite: cacheWrite,
		Output: max(0, generated-reasoning), Reasoning: reasoning,
	}
}

// openAIResult words a failure, for which these APIs have no field.
func openAIResult(m Message) string {
	if m.Failed {
		return "Error: " + m.Text
	}
	return m.Text
}
