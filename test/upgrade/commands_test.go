package upgrade_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/test/stack"
)

// hiddenCommands are in no list of commands, but the docs and the deployment files use them.
var hiddenCommands = []string{"openapi", "probe"}

func TestCommandsRemain(t *testing.T) {
	var r report
	pending := append([]string{""}, hiddenCommands...)
	for len(pending) > 0 {
		command := pending[0]
		pending = pending[1:]
		args := append(strings.Fields(command), "--help")
		old := parseHelp(run(t, releaseBinary(t), args...))
		now := parseHelp(run(t, stack.Binary(t), args...))
		r = append(r, compareHelp("synapsee "+command, old, now)...)
		for _, subcommand := range old.commands {
			if slices.Contains(now.commands, subcommand) {
				pending = append(pending, subcommand)
			}
		}
	}
	check(t, r.err())
}

// help is what a command says of itself.
type help struct {
	commands, arguments, requiredFlags []string
	flags                              map[string]flag
}

type flag struct {
	takesValue, repeats bool
	variable            string
}

var (
	commandLine  = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*(?: [a-z][a-z-]*)*)  `)
	flagLine     = regexp.MustCompile(`(?m)^ +(?:(-\w), )?--(\[no-\])?([\w-]+)(=\S+)?(.*)$`)
	variableNote = regexp.MustCompile(`\$SYNAPSEE_\w+`)
	argument     = regexp.MustCompile(`\[?<[\w-]+>(?: \.\.\.)?`)
	requiredFlag = regexp.MustCompile(`--[\w-]+`)
)

func parseHelp(text string) help {
	usage, _, _ := strings.Cut(text, "\n")
	h := help{
		arguments:     argument.FindAllString(usage, -1),
		requiredFlags: requiredFlag.FindAllString(usage, -1),
		flags:         map[string]flag{},
	}
	for _, match := range commandLine.FindAllStringSubmatch(text, -1) {
		h.commands = append(h.commands, match[1])
	}
	for _, match := range flagLine.FindAllStringSubmatch(text, -1) {
		short, negatable, name, value, description := match[1], match[2], match[3], match[4], match[5]
		f := flag{takesValue: value != "", repeats: strings.HasSuffix(value, "...")}
		if variables := variableNote.FindAllString(description, -1); variables != nil {
			f.variable = variables[len(variables)-1]
		}
		h.flags["--"+name] = f
		if short != "" {
			h.flags[short] = f
		}
		if negatable != "" {
			h.flags["--no-"+name] = f
		}
	}
	return h
}

func compareHelp(command string, old, now help) (r report) {
	for _, name := range old.commands {
		if !slices.Contains(now.commands, name) {
			r.add("synapsee "+name, "is gone")
		}
	}
	for name, was := range old.flags {
		is, found := now.flags[name]
		switch {
		case !found:
			r.add(command+" "+name, "is gone")
		case is.takesValue != was.takesValue || was.repeats && !is.repeats:
			r.add(command+" "+name, "takes other values")
		case was.variable != "" && is.variable != was.variable:
			r.add(command+" "+name, "no longer reads %s", was.variable)
		}
	}
	for _, name := range now.requiredFlags {
		if !slices.Contains(old.requiredFlags, name) {
			r.add(command+" "+name, "is newly required")
		}
	}
	oldLeast, oldMost := argumentCounts(old.arguments)
	least, most := argumentCounts(now.arguments)
	if least > oldLeast || most < oldMost {
		r.add(command, "takes the arguments %q, and took %q", now.arguments, old.arguments)
	}
	return r
}

func argumentCounts(arguments []string) (least, most int) {
	const many = 1000
	for _, a := range arguments {
		if !strings.HasPrefix(a, "[") {
			least++
		}
		most = min(most+1, many)
		if strings.HasSuffix(a, "...") {
			most = many
		}
	}
	return least, most
}

func TestChangedCommandsAreNoticed(t *testing.T) {
	for _, c := range []struct{ command, from, to, want string }{
		{"", "  trends ", "  other ", "synapsee trends: is gone"},
		{"", "  migrate ", "  more  Is new.\n  migrate ", ""},
		{"", "-h, ", "    ", "-h: is gone"},
		{"inbox", "inbox undo", "inbox revert", "synapsee inbox undo: is gone"},
		{"up", "--kafka-tls-ca=", "--kafka-ca=", "--kafka-tls-ca: is gone"},
		{"up", "--demo ", "--demo=NAME ", "--demo: takes other values"},
		{"up", "KEY,...", "KEY", "--session-attribute: takes other values"},
		{"up", "$SYNAPSEE_DATA_DIR", "$SYNAPSEE_DIR", "--data-dir: no longer reads $SYNAPSEE_DATA_DIR"},
		{"up", "[flags]", "--listen=ADDRESS [flags]", "--listen: is newly required"},
		{"inbox set", "--[no-]flag", "--flag", "--no-flag: is gone"},
		{"inbox set", "<threads> ...", "<thread>", "takes the arguments"},
		{"problems", "[<problem>]", "<problem>", "takes the arguments"},
	} {
		t.Run(c.from, func(t *testing.T) {
			text := run(t, releaseBinary(t), append(strings.Fields(c.command), "--help")...)
			changed := strings.Replace(text, c.from, c.to, 1)
			compareHelp(c.command, parseHelp(text), parseHelp(changed)).expect(t, c.want)
		})
	}
}
