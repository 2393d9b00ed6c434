package mask

import (
	"slices"
	"strings"
)

// A form is a way to read what stands around a rule's literal.
type form uint8

const (
	prefixedKey form = iota // the literal starts the secret
	labelledKey             // the secret follows the literal
	jwt
	basicAuth
	pemKey
	urlPassword
	assignment // the literal ends a name
)

// A rule finds one kind of secret wherever its literal occurs.
type rule struct {
	kind, literal string
	form          form
	anyCase       bool
	// anchor is where the four bytes start that the scanner looks for: the rarest part of the literal.
	anchor int
	// A key goes on with at least min of these characters, and with no more if it is exact.
	chars *class
	min   int
	exact bool
}

var providerKeys = slices.Concat(
	keys("anthropic-key", base64URL, 20, "sk-ant-"),
	keys("openai-key", base64URL, 20, "sk-proj-", "sk-svcacct-", "sk-admin-", "sk-None-"),
	keys("openrouter-key", alnum, 32, "sk-or-v1-"),
	keys("langfuse-key", base64URL, 32, "sk-lf-"),
	keys("openai-key", alnum, 32, "sk-"),
	keys("google-key", base64URL, 35, "AIza"),
	keys("google-token", dotted, 20, "ya29.", "GOCSPX-"),
	[]rule{
		{kind: "aws-key", literal: "AKIA", chars: classOf(upper + digits), min: 16, exact: true},
		{kind: "aws-key", literal: "ASIA", chars: base32Chars, min: 16, exact: true},
	},
	keys("github-token", alnum, 30, "ghp_", "gho_", "ghu_", "ghs_", "ghr_"),
	keys("github-token", wordChars, 30, "github_pat_"),
	keys("gitlab-token", dotted, 20, "glpat-", "gldt-", "glrt-", "glptt-", "glcbt-"),
	keys("slack-token", base64URL, 16, "xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxc-", "xoxe-", "xapp-1-"),
	keys("stripe-key", alnum, 16, "sk_live_", "sk_test_", "rk_live_", "rk_test_"),
	keys("webhook-secret", base64Chars, 24, "whsec_"),
	keys("huggingface-token", alnum, 30, "hf_"),
	keys("langsmith-key", wordChars, 30, "lsv2_pt_", "lsv2_sk_"),
	keys("npm-token", alnum, 36, "npm_"),
	keys("pypi-token", base64URL, 40, "pypi-AgE"),
	keys("groq-key", alnum, 40, "gsk_"),
	keys("xai-key", alnum, 60, "xai-"),
	keys("perplexity-key", alnum, 40, "pplx-"),
	keys("replicate-token", alnum, 36, "r8_"),
	keys("pinecone-key", wordChars, 40, "pcsk_"),
	keys("tavily-key", base64URL, 30, "tvly-"),
	keys("databricks-token", hexChars, 32, "dapi"),
	keys("digitalocean-token", hexChars, 64, "dop_v1_", "doo_v1_"),
	keys("docker-token", base64URL, 24, "dckr_pat_"),
	keys("shopify-token", hexChars, 32, "shpat_", "shpss_", "shpca_"),
	keys("sendgrid-key", dotted, 66, "SG."),
	keys("synapsee-key", alnum, 40, "synk_"),
	keys("vault-token", base64URL, 24, "hvs."),
)

// secretNames end the names whose values are secret. Token, key and secret alone are everyday words.
var secretNames = slices.Concat(
	[]rule{
		{kind: "password", literal: "password", anchor: 2, form: assignment, anyCase: true},
		{kind: "password", literal: "passwd", anchor: 2, form: assignment, anyCase: true},
		{kind: "password", literal: "passphrase", anchor: 2, form: assignment, anyCase: true},
		{kind: "password", literal: "_pwd", form: assignment, anyCase: true},
		{kind: authorization, literal: "authorization", anchor: 4, form: assignment, anyCase: true},
		{kind: "cookie", literal: "set-cookie", anchor: 5, form: assignment, anyCase: true},
		{kind: "cookie", literal: "header.cookie", anchor: 8, form: assignment, anyCase: true},
		{kind: "secret", literal: "_secret", form: assignment, anyCase: true},
		{kind: "token", literal: "_TOKEN", anchor: 2, form: assignment},
	},
	names("api-key", "api key", "secret key", "access key", "account key", "subscription key"),
	names("private-key", "private key", "signing key", "encryption key"),
	names("secret", "client secret", "api secret", "app secret"),
	names("token", "access token", "refresh token", "auth token", "api token", "session token", "bearer token", "private token"),
)

var rules = slices.Concat(providerKeys, secretNames, []rule{
	{kind: "jwt", literal: ".eyJ", form: jwt},
	{kind: "bearer-token", literal: "bearer ", form: labelledKey, anyCase: true, chars: token68, min: 16},
	{kind: "token", literal: "?token=", form: labelledKey, chars: token68, min: 16},
	{kind: "token", literal: "&token=", form: labelledKey, chars: token68, min: 16},
	{kind: "slack-webhook", literal: "hooks.slack.com/services/", anchor: 3, form: labelledKey, chars: token68, min: 30},
	{kind: "basic-auth", literal: "basic ", anchor: 1, form: basicAuth, anyCase: true},
	{kind: "private-key", literal: "-----BEGIN ", anchor: 4, form: pemKey},
	{kind: "password", literal: "://", form: urlPassword},
	{kind: "password", literal: `:\/\/`, anchor: 1, form: urlPassword},
	{kind: "password", literal: `:\\/\\/`, anchor: 3, form: urlPassword},
})

func keys(kind string, chars *class, min int, prefixes ...string) []rule {
	var all []rule
	for _, prefix := range prefixes {
		all = append(all, rule{kind: kind, literal: prefix, chars: chars, min: min})
	}
	return all
}

// names spells each pair of words in snake, kebab and camel case.
func names(kind string, pairs ...string) []rule {
	var all []rule
	for _, pair := range pairs {
		for _, joint := range []string{"_", "-", ""} {
			literal := strings.Replace(pair, " ", joint, 1)
			all = append(all, rule{kind: kind, literal: literal, anchor: strings.IndexByte(pair, ' ') - 2, form: assignment, anyCase: true})
		}
	}
	return all
}

func startsWith[T string | []byte](text T, r *rule) bool {
	if r.anyCase {
		return hasPrefixFold(text, r.literal)
	}
	return len(text) >= len(r.literal) && string(text[:len(r.literal)]) == r.literal
}

// kindOfKey gives the kind of secret that an attribute holds by its name, or "".
func kindOfKey(key string) string {
	for i := range secretNames {
		if r := &secretNames[i]; len(key) >= len(r.literal) && startsWith(key[len(key)-len(r.literal):], r) {
			return r.kind
		}
	}
	return ""
}
