package codeindex

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits, far above what a repository of hand-written code needs.
const (
	maxFileBytes  = 1 << 20
	maxTotalBytes = 256 << 20
	maxEntries    = 200_000
)

// skipFolder is true of what is not the project's own code, even where no .gitignore says so.
func skipFolder(name string, entries []fs.DirEntry) bool {
	holds := func(file string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == file })
	}
	switch name {
	case ".git", ".hg", ".svn", ".jj", "node_modules", "__pycache__", "site-packages", ".ssh", ".aws", ".gnupg", ".kube",
		".docker", ".terraform":
		return true
	case "vendor":
		return holds("modules.txt")
	}
	// A virtual environment, or a tool's cache.
	return holds("pyvenv.cfg") || holds("CACHEDIR.TAG")
}

// skipFile is true of files that hold secrets or that a tool wrote.
func skipFile(name string) bool {
	name = strings.ToLower(name)
	extension := path.Ext(name)
	switch name {
	case ".git", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials", ".dev.vars",
		"kubeconfig",
		"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "package-lock.json", "pnpm-lock.yaml":
		return true
	}
	switch extension {
	case ".env", ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".tfstate", ".tfvars", ".lock", ".sum", ".map":
		return true
	case "", ".json", ".yaml", ".yml", ".toml", ".ini", ".txt":
		if stem := strings.Trim(strings.TrimSuffix(name, extension), "."); stem == "credentials" || stem == "secrets" ||
			stem == "secret" {
			return true
		}
	}
	return strings.HasPrefix(name, ".env.") || strings.HasPrefix(name, ".env-") || strings.Contains(name, ".min.")
}

// readable gives a file as UTF-8 with plain line ends, unless it is binary, minified or a private key.
func readable(name string, content []byte) (string, bool) {
	if bytes.HasPrefix(content, []byte{0xff, 0xfe}) || bytes.HasPrefix(content, []byte{0xfe, 0xff}) {
		content, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	}
	if bytes.IndexByte(content, 0) >= 0 {
		return "", false
	}
	text := strings.ReplaceAll(strings.ToValidUTF8(strings.TrimPrefix(string(content), "\ufeff"), "\ufffd"), "\r\n", "\n")
	switch path.Ext(name) {
	case ".js", ".mjs", ".cjs", ".css", ".json", ".svg", ".html":
		if len(text) > 2000 && len(text)/(strings.Count(text, "\n")+1) > 500 {
			return "", false
		}
	}
	return text, languageOf(name) != "" || !strings.Contains(text, "PRIVATE KEY-----")
}
