package mask

import "slices"

// The kinds that several rules give.
const (
	password      = "password"
	apiKey        = "api-key"
	authorization = "authorization"
	cookie        = "cookie"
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
	dsnPassword // the literal follows user:password
	pgpass      // the literal starts the port
	identified
	oraclePassword
	htpasswd
	secretName  // the literal is the telling word of a name
	commandLine // the literal is a program's name
	piped       // the literal says that a program reads a secret from its input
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

	word *nameWord
	// sureEnds holds the last letters of the words that make a name sure, which rules out input_tokens quickly.
	sureEnds *class
	tool     *tool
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

var rules = slices.Concat(providerKeys, secretNames, tools, []rule{
	{kind: "jwt", literal: ".eyJ", form: jwt},
	{kind: "bearer-token", literal: "bearer ", form: labelledKey, anyCase: true, chars: token68, min: 16},
	labelled("signature", "sig=", 0, 32),
	labelled("signature", "-Signature=", 1, 32),
	labelled("token", "_PAT=", 1, 16),
	labelled(cookie, "sessionid=", 6, 12),
	labelled(cookie, "SESSIONID=", 6, 12),
	labelled(cookie, "SESSID=", 3, 12),
	labelled(cookie, ".sid=", 1, 12),
	labelled("discord-webhook", "discord.com/api/webhooks/", 18, 30),
	{literal: "@tcp(", form: dsnPassword},
	{literal: "@unix(", form: dsnPassword},
	{literal: ":543", form: pgpass},
	{literal: ":643", form: pgpass},
	{literal: ":654", form: pgpass},
	{literal: "sqlplus ", form: oraclePassword},
	{literal: "oracle:thin:", anchor: 5, form: oraclePassword},
	{literal: "htpasswd -", form: htpasswd},
	labelled("vault-token", "vault login ", 4, 16),
	{literal: ":*:", form: pgpass, chars: classOf(digits + upper + lower + "_*")},
	{literal: "identified ", anchor: 4, form: identified, anyCase: true},
	{kind: password, literal: "--password-stdin", anchor: 4, form: piped},
	{kind: password, literal: "sudo -S", anchor: 1, form: piped},
	{kind: password, literal: "chpasswd", anchor: 4, form: piped},
	{kind: "token", literal: "--with-token", anchor: 8, form: piped},
	labelled("slack-webhook", "hooks.slack.com/services/", 3, 30),
	{kind: "basic-auth", literal: "basic ", anchor: 1, form: basicAuth, anyCase: true},
	{kind: "private-key", literal: "-----BEGIN ", anchor: 4, form: pemKey},
	{kind: "password", literal: "://", form: urlPassword, chars: urlStart},
	{kind: "password", literal: `:\/\/`, anchor: 1, form: urlPassword},
	{kind: "password", literal: `:\\/\\/`, anchor: 3, form: urlPassword},
})

// labelled is a rule for at least min characters that follow a label.
func labelled(kind, label string, anchor, min int) rule {
	return rule{kind: kind, literal: label, anchor: anchor, form: labelledKey, chars: token68, min: min}
}

func keys(kind string, chars *class, min int, prefixes ...string) []rule {
	var all []rule
	for _, prefix := range prefixes {
		all = append(all, rule{kind: kind, literal: prefix, chars: chars, min: min})
	}
	return all
}

func startsWith[T string | []byte](text T, r *rule) bool {
	if r.anyCase {
		return hasPrefixFold(text, r.literal)
	}
	return len(text) >= len(r.literal) && string(text[:len(r.literal)]) == r.literal
}
