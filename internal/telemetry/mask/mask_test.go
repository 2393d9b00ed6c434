package mask

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// body makes a secret's random part at run time, so that scanners find none in this file.
func body(chars string, n int) string {
	r := rand.New(rand.NewPCG(uint64(n), 1))
	b := make([]byte, n)
	for i := range b {
		b[i] = chars[r.IntN(len(chars))]
	}
	return string(b)
}

func mixed(n int) string { return "7" + body(digits+upper+lower, n-1) }

func b64(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }

var (
	testJWT   = b64(`{"alg":"HS256"}`) + "." + b64(`{"sub":"1234567"}`) + "." + mixed(43)
	pemHead   = "-----BEGIN RSA PRIVATE" + " KEY-----\n"
	pemLines  = mixed(64) + "\n" + mixed(60) + "+/ab\n"
	testPEM   = pemHead + pemLines + "QQ==\n-----END RSA PRIVATE" + " KEY-----"
	anthropic = "sk-ant-" + "api03-" + mixed(90)
	pw        = "hunter" + "2"
)

var secrets = []struct{ text, want string }{
	{anthropic, "[masked:anthropic-key]"},
	{"sk-proj-" + mixed(80), "[masked:openai-key]"},
	{"sk-" + mixed(48), "[masked:openai-key]"},
	{"AIza" + mixed(35), "[masked:google-key]"},
	{"AKIA" + body(upper, 16), "[masked:aws-key]"},
	{"ghp_" + mixed(36), "[masked:github-token]"},
	{"github_pat_" + mixed(22) + "_" + mixed(59), "[masked:github-token]"},
	{"glpat-" + mixed(20) + ".", "[masked:gitlab-token]."},
	{"xoxb-" + "1234-5678-" + mixed(24), "[masked:slack-token]"},
	{"rk_live_" + mixed(24), "[masked:stripe-key]"},
	{"hf_" + body(lower+upper, 34), "[masked:huggingface-token]"},
	{"lsv2_pt_" + mixed(32) + "_" + mixed(10), "[masked:langsmith-key]"},
	{"npm_" + mixed(36), "[masked:npm-token]"},
	{testJWT, "[masked:jwt]"},
	{"Bearer " + testJWT, "Bearer [masked:jwt]"},
	{"use bearer " + mixed(30) + "/x= now", "use bearer [masked:bearer-token] now"},
	{"Basic " + base64.StdEncoding.EncodeToString([]byte("ann:"+pw)), "Basic [masked:basic-auth]"},
	{"Authorization: Token " + mixed(12), "Authorization: Token [masked:authorization]"},
	{testPEM, "[masked:private-key]"},
	{pemHead + pemLines + "Zm9v... (cut)", "[masked:private-key]... (cut)"},
	{pemHead + "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n" + testPEM[len(pemHead):], "[masked:private-key]"},
	{`KEY_FILE_PRIVATE_KEY="` + testPEM + `"`, `KEY_FILE_PRIVATE_KEY="[masked:private-key]"`},
	{"postgres://app:" + pw + "@db:5432/x", "postgres://app:[masked:password]@db:5432/x"},
	{"redis://:p@s&s#" + pw + "@db/0", "redis://:[masked:password]@db/0"},
	{`{"user":"ann","password": "a \"b\" \\","n":1}`, `{"user":"ann","password": "[masked:password]","n":1}`},
	{`{"password":123456}`, `{"password":"[masked:password]"}`},
	{`{"x-api-key":"` + anthropic + `"}`, `{"x-api-key":"[masked:anthropic-key]"}`},
	{`{'clientSecret': 'abc def'}`, `{'clientSecret': '[masked:secret]'}`},
	{`env["API_KEY"] = "abc"`, `env["API_KEY"] = "[masked:api-key]"`},
	{"A=1\nDB_PASSWORD=postgres\nB=2", "A=1\nDB_PASSWORD=[masked:password]\nB=2"},
	{"AWS_SECRET_ACCESS_KEY=" + mixed(20) + "/" + mixed(19), "AWS_SECRET_ACCESS_KEY=[masked:api-key]"},
	{"SECRET_KEY=/" + mixed(39), "SECRET_KEY=[masked:api-key]"},
	{`SECRET_KEY="+` + mixed(39) + `"`, `SECRET_KEY="[masked:api-key]"`},
	{"export CI_TOKEN='" + pw + "'", "export CI_TOKEN='[masked:token]'"},
	{"db:\n  password: swordfish\n  port: 1", "db:\n  password: [masked:password]\n  port: 1"},
	{"Server=db;Password=swordfish;Pooling=true", "Server=db;Password=[masked:password];Pooling=true"},
	{"GET /x?access_token=" + mixed(20) + " ok", "GET /x?access_token=[masked:token] ok"},
}

var innocent = []string{
	"The task-management-and-planning-for-large-teams guide keeps no secret: a token is a key to it.",
	"Reset your password: open Settings. Prior authorization: approved by the insurer.",
	"A basic understanding of the bearer instruments market in ASIAPACIFICREGIONALSALES.",
	`{"prompt":"Enter your password: ","next":"x"}`,
	`{"password":{"type":"string"},"has_password":true,"api_key":"","max_tokens":1024,"token":"the"}`,
	`client = Client(api_key=api_key, password=args.password, access_token=get_token())`,
	`api_key = os.environ["OPENAI_API_KEY"]`,
	"class Login:\n    password: str\n    api_key: Optional[str] = None",
	`if password == other { log("password=" + password) }`,
	"API_KEY=${API_KEY}\nDB_PASSWORD=$PASS\nMAX_TOKENS=4096\napi_key: <your key>",
	`curl -H "Authorization: Bearer $TOKEN" http://localhost:8080?to=ann@example.com ssh://git@example.com:22/x`,
	`if line == "` + strings.TrimSpace(pemHead) + `" {`,
}

func masker(t testing.TB, cfg Config) *Masker {
	t.Helper()
	m, err := New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func masked(m *Masker, text string) string {
	out, _ := m.Mask("", []byte(text))
	return string(out)
}

// wrap puts text into a JSON string.
func wrap(text string) string {
	b, _ := json.Marshal([]string{text, "end"})
	return string(b)
}

func unwrap(t *testing.T, text string) string {
	t.Helper()
	var parts []string
	if err := json.Unmarshal([]byte(text), &parts); err != nil || len(parts) != 2 {
		t.Fatalf("JSON broken (%v): %s", err, text)
	}
	return parts[0]
}

func TestSecretsAreMaskedAtEveryDepth(t *testing.T) {
	m := masker(t, Config{})
	for _, c := range secrets {
		for _, before := range []string{"", " ", "line\n", "\x1b[32m", "a\u2028"} {
			text := before + c.text
			for depth := range 4 {
				got := masked(m, text)
				for range depth {
					got = unwrap(t, got)
				}
				if got != before+c.want {
					t.Errorf("depth %d of %q:\n got %q\nwant %q", depth, before+c.text, got, before+c.want)
					break
				}
				text = wrap(text)
			}
		}
	}
}

func TestEveryProviderKeyIsFoundAtBothAlignments(t *testing.T) {
	m := masker(t, Config{})
	for _, r := range providerKeys {
		for _, before := range []string{"", " "} {
			text := before + r.literal + strings.Repeat("A", r.min)
			if got, want := masked(m, text), before+"[masked:"+r.kind+"]"; got != want || !m.MayHold([]byte(text)) {
				t.Errorf("%s: got %q, want %q", r.literal, got, want)
			}
		}
	}
}

func TestProseAndCodeAreUntouched(t *testing.T) {
	m := masker(t, Config{})
	for _, text := range innocent {
		for range 3 {
			if got := masked(m, text); got != text {
				t.Errorf("got %s\nwant %s", got, text)
			}
			text = wrap(text)
		}
	}
}

func TestSecretKnownByItsAttribute(t *testing.T) {
	m := masker(t, Config{})
	for _, c := range []struct{ key, text, want string }{
		{"http.request.header.authorization", "Bearer abc", "Bearer [masked:authorization]"},
		{"db.Password", "two words", "[masked:password]"},
		{"api_key", anthropic, "[masked:anthropic-key]"},
		{"http.response.header.set-cookie", `["id=1"]`, `"[masked:cookie]"`},
		{"gen_ai.usage.input_tokens", "120", "120"},
		{"has_password", "true", "true"},
	} {
		got, changed := m.Mask(c.key, []byte(c.text))
		if _, again := m.Mask(c.key, got); string(got) != c.want || again || changed && !m.MayHold([]byte(c.key)) {
			t.Errorf("%s: got %q (changed again: %v), want %q", c.key, got, again, c.want)
		}
	}
}

func TestPatterns(t *testing.T) {
	m := masker(t, Config{NoBuiltin: true, Patterns: []string{`\bEMP-\d{1,6}`, `\d{16}`, `note=.*`, `"ssn":\s*"[^"]*"`, `(?i)MASK`}})
	for text, want := range map[string]string{
		"ask EMP-12, " + anthropic:           "ask [masked:custom], " + anthropic,
		`{"a":"x\nEMP-1"}`:                   `{"a":"x\n[masked:custom]"}`,
		`{"card":1234567812345678,"n":1}`:    `{"card":"[masked:custom]","n":1}`,
		`{"a":"note=x \"y\"","b":"kept"}`:    `{"a":"[masked:custom]","b":"kept"}`,
		`{"ssn": "078", "b":"kept"}`:         `{"ssn": "[masked:custom]", "b":"kept"}`,
		wrap(`{"card":[1234567812345678]}`):  wrap(`{"card":["[masked:custom]"]}`),
		"a mask beside a [masked:other-key]": "a [masked:custom] beside a [masked:other-key]",
	} {
		if got := masked(m, text); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
	if !m.MayHold(nil) || masker(t, Config{NoBuiltin: true}).MayHold([]byte(anthropic)) {
		t.Error("MayHold must be true with patterns, and false with nothing to mask")
	}
	for _, bad := range []string{pw + "(", "(" + pw + ")*"} {
		if _, err := New(Config{Patterns: []string{bad}}); err == nil || strings.Contains(err.Error(), pw) {
			t.Errorf("pattern %q gave the error %v", bad, err)
		}
	}
}

// jumble strings together secrets, pieces of them and the characters that give JSON its structure.
func jumble(r *rand.Rand, forms []string) string {
	glue := []string{`"`, `'`, `\`, "\n", " ", ":", "=", ",", "password", "API_KEY", "Bearer ", "://", "@", "12345",
		"x", "é", "<", "\x0e", "token", "key", "DB_PASS", "--", "-p", "-u ", "mysql", "curl ", "name", "value", "kind",
		"Secret", "data", "{", "}", ">", "</", "(", ";", "|", "  ", "Cookie", "a1b2c3d4", "IDENTIFIED BY ", "echo ",
		"sudo -S", ":5432:", "@tcp(", "- "}
	var b strings.Builder
	for range r.IntN(10) {
		text := secrets[r.IntN(len(secrets))].text
		if r.IntN(2) == 0 {
			text = forms[r.IntN(len(forms))]
		}
		switch r.IntN(8) {
		case 0:
			b.WriteString(text)
		case 2:
			b.WriteString(text[r.IntN(len(text)):])
		case 1:
			b.WriteString(text[:r.IntN(len(text))])
		default:
			b.WriteString(glue[r.IntN(len(glue))])
		}
	}
	return b.String()
}

func allForms(t testing.TB) []string {
	t.Helper()
	file, err := os.ReadFile("testdata/forms.txt")
	if err != nil {
		t.Fatal(err)
	}
	forms := strings.Split(strings.TrimSpace(string(file)), "\n")
	for i, form := range forms {
		forms[i] = strings.NewReplacer("⏎", "\n", "«", "", "»", "").Replace(form)
	}
	return forms
}

func TestProperties(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	maskers := []*Masker{masker(t, Config{}), masker(t, Config{Patterns: []string{`x\S+`, `\d{5}`, `n.`, `^:`}})}
	forms := allForms(t)
	for i := range 20000 {
		m := maskers[i%10/9]
		text, depth := jumble(r, forms), r.IntN(4)
		for range depth {
			b, _ := json.Marshal([]string{text, jumble(r, forms)})
			text = string(b)
		}
		in := []byte(text)
		out, changed := m.Mask("", in)
		if string(in) != text || changed == bytes.Equal(in, out) {
			t.Fatalf("input modified, or changed is wrong: %q", text)
		}
		if again, changed := m.Mask("", out); changed {
			t.Fatalf("masking twice:\n%q\n%q\n%q", text, out, again)
		}
		for level := string(out); depth > 0; depth-- {
			level = unwrap(t, level)
		}
		pieces := slices.Compact(slices.Sorted(strings.SplitAfterSeq(text, `"`)))
		r.Shuffle(len(pieces), func(i, j int) { pieces[i], pieces[j] = pieces[j], pieces[i] })
		for _, between := range []string{"", "A", "\x00"} {
			if changed && !m.MayHold([]byte(between+strings.Join(pieces, between)+between)) {
				t.Fatalf("MayHold misses %q", text)
			}
		}
	}
}

func recordings(t testing.TB, except ...string) (all []byte) {
	t.Helper()
	files, _ := filepath.Glob("../../../parsers/*/testdata/*/0*")
	if len(files) == 0 {
		t.Fatal("no recordings")
	}
	for _, file := range files {
		if slices.Contains(except, filepath.Base(filepath.Join(file, "../../.."))) {
			continue
		}
		b, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, b...)
	}
	return all
}

func TestRecordingsAreUntouchedWithoutAllocating(t *testing.T) {
	m, all := masker(t, Config{}), recordings(t)
	allocs := testing.AllocsPerRun(1, func() {
		m.MayHold(all)
		if _, changed := m.Mask("input.value", all); changed {
			t.Error("a recording was masked")
		}
	})
	if allocs > 0 {
		t.Errorf("%v allocations", allocs)
	}
}

func TestRecordingsPassThePreCheck(t *testing.T) {
	// These two say how they signed in, with keys such as api_key_enabled, and so are rightly looked at in full.
	s := scanner{text: recordings(t, "codex", "geminicli"), loose: true}
	if _, found := s.next(); found {
		t.Errorf("the decoder would mask them in full, for %q", s.text[max(0, s.at-30):min(len(s.text), s.at+30)])
	}
}

func TestEverydayWordsPassThePreCheck(t *testing.T) {
	text := innocent[0] + `input_tokens max_tokens input_token_details token_count key secret ` +
		`https://example.com:443/a@b update_passengers PASSED zip code"`
	if masker(t, Config{}).MayHold([]byte(text)) {
		t.Error("MayHold is true")
	}
}

func BenchmarkMayHold(b *testing.B) {
	m, all := masker(b, Config{}), recordings(b)
	b.SetBytes(int64(len(all)))
	for b.Loop() {
		if m.MayHold(all) {
			b.Fatal("the scan ended early")
		}
	}
}

// BenchmarkMask includes texts that start a match over and over: their rate would collapse if time were not linear.
func BenchmarkMask(b *testing.B) {
	m := masker(b, Config{})
	texts := map[string][]byte{"recordings": recordings(b)}
	for _, unit := range []string{"password=", `password:"`, "-eyJ", ".eyJ", "?token=", "Bearer a", `:\/\/`, "-AKIA", `\`, pemHead, anthropic + " "} {
		texts[unit[:min(len(unit), 10)]] = bytes.Repeat([]byte(unit), 1<<20/len(unit))
	}
	for name, text := range texts {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				m.Mask("", text)
			}
		})
	}
}

// BenchmarkGrowth repeats the start of every form, cut at each sign, and jumbles of them. It reports the worst ratio of
// the time that a byte takes in a text and in one 16 times as long, which is 16 if time is quadratic.
func BenchmarkGrowth(b *testing.B) {
	m := masker(b, Config{})
	perByte := func(unit string, size int) float64 {
		text := bytes.Repeat([]byte(unit), size/len(unit)+1)
		start := time.Now()
		m.Mask("", text)
		m.MayHold(text)
		return float64(time.Since(start)) / float64(len(text))
	}
	growth := func(unit string) float64 { return perByte(unit, 32<<10) / perByte(unit, 2<<10) }
	forms, r := allForms(b), rand.New(rand.NewPCG(1, 2))
	var units []string
	for _, form := range forms {
		for i := 1; i < len(form); i++ {
			if !alnum[form[i]] {
				units = append(units, form[:i+1])
			}
		}
	}
	for range 10000 {
		units = append(units, jumble(r, forms)+" "[:r.IntN(2)])
	}
	var worst float64
	for b.Loop() {
		for _, unit := range units {
			if unit == "" || growth(unit) <= max(min(worst, 5), 2) {
				continue
			}
			ratio := min(growth(unit), growth(unit), growth(unit)) // noise does not repeat
			worst = max(worst, ratio)
			if ratio > 5 {
				b.Logf("%.0f times: %q", ratio, unit)
			}
		}
	}
	b.ReportMetric(worst, "growth")
}
