package pricing

import (
	"regexp"
	"slices"
	"strings"
)

// Key joins spellings: routers write claude-sonnet-4.5 for claude-sonnet-4-5.
func Key(model string) string { return strings.ReplaceAll(strings.ToLower(model), ".", "-") }

// None of these makes a name that of another model.
var (
	// path is a router's or a provider's, in front of the name.
	path = regexp.MustCompile(`^((anthropic|openai|azure|bedrock|groq|mistral|xai|deepseek|google[a-z_-]*):|[^/]*/)`)
	// bedrockProfile is the region in front of Bedrock's name for a model, and bedrockName the rest of that.
	bedrockProfile = regexp.MustCompile(`^(global|us|us-gov|eu|apac|au|ca|in|jp)\.`)
	bedrockName    = regexp.MustCompile(`^([a-z-]+\.)?anthropic\.|-v\d+(:\d+)?$`)
	contextWindow  = regexp.MustCompile(`\[1m\]$`)
	date           = regexp.MustCompile(`[-@](20\d{6}|20\d\d-\d\d-\d\d|00\d|latest)$`)
	// fineTuned is what follows the base of a model that OpenAI has tuned.
	fineTuned = regexp.MustCompile(`^(ft:[^:]+):.*`)
	// version is what a provider may add to the name that was asked for.
	version = regexp.MustCompile(`^([-@](\d{3,}|\d\d-\d\d|v\d+|preview|exp)[-\d]*)+$`)
)

// maxPathSteps bounds the keys of a name that is all slashes.
const maxPathSteps = 8

// Keys gives the keys under which a model is looked for, the most exact first. host may be empty.
// None is a mere prefix of the name: gpt-5 is not gpt-5-mini.
func Keys(host, model string) (keys []string) {
	add := func(name string) {
		for _, form := range []string{name, date.ReplaceAllString(name, "")} {
			if !slices.Contains(keys, Key(form)) {
				keys = append(keys, Key(form))
			}
		}
	}
	name := strings.ToLower(model)
	if host != "" {
		add(host + "/" + contextWindow.ReplaceAllString(name, ""))
	}
	add(name)
	name = contextWindow.ReplaceAllString(name, "")
	for range maxPathSteps {
		add(name)
		prefix := path.FindString(name)
		if prefix == "" {
			break
		}
		if strings.HasSuffix(prefix, ":") {
			add(strings.Replace(name, ":", "/", 1))
		}
		name = name[len(prefix):]
	}
	add(fineTuned.ReplaceAllString(name, "$1"))
	add(bedrockProfile.ReplaceAllString(name, ""))
	add(strings.Replace(bedrockName.ReplaceAllString(name, ""), "gpt-35-", "gpt-3.5-", 1)) // as Azure has it
	return keys
}

// namesOf gives the names by which to price a call. The one that was asked for counts only if the same model answered,
// and comes first if it says who hosts that, and where.
func namesOf(asked, answered string) []string {
	if answered == "" {
		return []string{asked}
	}
	askedKeys, answeredKeys := Keys("", asked), Keys("", answered)
	bare := askedKeys[len(askedKeys)-1]
	same := slices.ContainsFunc(answeredKeys, func(key string) bool {
		rest, begins := strings.CutPrefix(key, bare)
		return begins && (rest == "" || version.MatchString(rest))
	})
	switch {
	case !same:
		return []string{answered}
	case !strings.HasPrefix(Key(asked), bare):
		return []string{asked, answered}
	}
	return []string{answered, asked}
}

// hosts maps a word in a provider's name or address to what the names of its models start with in the table.
var hosts = map[string]string{
	"azure": "azure", "vertex": "vertex_ai", "vertexai": "vertex_ai", "groq": "groq", "cerebras": "cerebras",
	"together": "together_ai", "togetherai": "together_ai", "fireworks": "fireworks_ai", "deepinfra": "deepinfra",
	"mistral": "mistral", "mistralai": "mistral", "deepseek": "deepseek", "cohere": "cohere", "perplexity": "perplexity",
	"moonshot": "moonshot", "moonshotai": "moonshot", "zai": "zai", "minimax": "minimax",
	"ollama": local, "vllm": local, "lmstudio": local,
}

// local is the host of models that users run themselves, for which no list price holds.
const local = "local"

func hostOf(provider string) string {
	if provider == "gcp.vertex.agent" { // ADK's name for whoever serves it
		return ""
	}
	for word := range strings.FieldsFuncSeq(strings.ToLower(provider), func(c rune) bool { return c < 'a' || c > 'z' }) {
		if host := hosts[word]; host != "" {
			return host
		}
	}
	return ""
}

// hostIn gives the host that a model's name starts with, as in groq/openai/gpt-oss-20b. A maker's name may stand
// there too, as in deepseek-ai/DeepSeek-R1, and says nothing of who serves the model.
func hostIn(model string) string {
	prefix, _, hasPath := strings.Cut(strings.ToLower(model), "/")
	if host := hostOf(prefix); hasPath && (host == prefix || host == local) {
		return host
	}
	return ""
}
