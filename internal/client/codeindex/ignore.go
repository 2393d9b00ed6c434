package codeindex

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// An ignoreRule is a line of a .gitignore file, as gitignore(5) defines it.
type ignoreRule struct {
	// folder holds the file, and is empty or ends in a slash.
	folder, glob                        string
	negated, foldersOnly, anchored, raw bool
}

func parseIgnore(folder, text string) (rules []ignoreRule) {
	braces := strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`) // git knows no alternatives
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimRight(line, "\r\n")
		glob := strings.TrimRight(line, " ")
		if strings.HasSuffix(glob, `\`) && glob != line {
			glob += " "
		}
		if glob == "" || glob[0] == '#' {
			continue
		}
		rule := ignoreRule{folder: folder}
		glob, rule.negated = strings.CutPrefix(glob, "!")
		glob, rule.foldersOnly = strings.CutSuffix(glob, "/")
		rule.anchored = strings.Contains(glob, "/")
		if strings.HasSuffix(glob, "/**") {
			glob += "/*" // what is inside, and not the folder itself
		}
		rule.glob = braces.Replace(strings.TrimPrefix(glob, "/"))
		rule.raw = !strings.ContainsAny(rule.glob, `*?[\`)
		rules = append(rules, rule)
	}
	return rules
}

// ignored takes the rules of a path's own folder and those above it, outermost first.
func ignored(rules []ignoreRule, file string, isFolder bool) bool {
	name := path.Base(file)
	for _, rule := range slices.Backward(rules) {
		subject := name
		if rule.anchored {
			subject = file[len(rule.folder):]
		}
		if (isFolder || !rule.foldersOnly) &&
			(subject == rule.glob || !rule.raw && doublestar.MatchUnvalidated(rule.glob, subject)) {
			return !rule.negated
		}
	}
	return false
}
