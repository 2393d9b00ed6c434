// Package shell tells which of a coding agent's commands are tests or builds, and whether one failed.
//
// It goes by the names of programs and by what they print, never by what a model or a user says.
package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// Kind is what a command does.
type Kind int

const (
	Other Kind = iota
	// Program runs code by an interpreter, which may be a check of the agent's own making.
	Program
	// Check runs tests, a build or a type checker.
	Check
)

// Command is what a tool call ran.
type Command struct {
	Kind Kind
	// Text is the last part of the command line that is of that Kind.
	Text string
	// last says that the exit status is that part's, since nothing is piped or chained after it.
	last bool
}

var (
	commandKeys = english.SetOf("command commands cmd script full_command")
	// checkTools need no command.
	checkTools = english.SetOf("run_tests run_test runtests run_build run_pytest pytest")
	checkers   = english.SetOf("pytest py.test unittest tox nox nosetests runtests.py jest vitest mocha rspec phpunit " +
		"ctest tsc mypy pyright xcodebuild msbuild ninja")
	// drivers check when one of the targets is among their arguments.
	drivers = english.SetOf("go cargo npm pnpm yarn bun deno mvn mvnw gradle gradlew dotnet swift mix sbt bazel rake " +
		"make just cmake zig flutter dart composer playwright manage.py")
	targets      = english.SetOf("test tests build --build check vet verify compile package typecheck nextest")
	interpreters = english.SetOf("python node ruby php java tsx")
	// launchers run the command that follows them.
	launchers = english.SetOf("sudo env time timeout npx bunx uv uvx poetry pipenv pdm bundle run exec bash sh zsh")

	hereDocument = regexp.MustCompile(`(?s)<<-?\s*['"]?\w+['"]?([^\n]*)\n.*`)
	quoted       = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|'[^']*'`)
	wrapped      = regexp.MustCompile(`(?s)^\S*sh -l?c ['"](.*)['"]$`)
	separator    = regexp.MustCompile(`&&|\|\||[;|\n]`)
)

const maxCommandBytes = 4 << 10

// CommandOf reads a tool call's arguments.
func CommandOf(call *conversation.Step) Command {
	if checkTools[strings.ToLower(call.Name)] {
		return Command{Check, call.Name, true}
	}
	var words []string
	for _, f := range call.Arguments.Fields() {
		if commandKeys[f.Key] || f.Key == "" && isShell(call.Name) {
			words = append(words, f.Value)
		}
	}
	if len(words) == 0 {
		return Command{}
	}
	return Parse(strings.Join(slices.Compact(words), " "))
}

func isShell(tool string) bool {
	tool = strings.ToLower(tool)
	return strings.Contains(tool, "bash") || strings.Contains(tool, "shell") || strings.Contains(tool, "terminal")
}

// Parse reads a command line. What follows the start of a here-document is taken for data.
func Parse(line string) (c Command) {
	line = wrapped.ReplaceAllString(strings.TrimSpace(english.Head(line, maxCommandBytes)), "$1")
	if strings.Contains(line, "git stash") {
		return c // it checks the code as it was before the work
	}
	whole := !hereDocument.MatchString(line)
	line = hereDocument.ReplaceAllString(strings.ReplaceAll(line, "\\\n", " "), "$1")
	// Quoted text keeps its place, so that a part can be cut from the line itself.
	masked := quoted.ReplaceAllStringFunc(line, func(text string) string { return strings.Repeat("_", len(text)) })
	start := 0
	for _, cut := range append(separator.FindAllStringIndex(masked, -1), []int{len(line), len(line)}) {
		if kind := kindOf(strings.Fields(masked[start:cut[0]])); kind != Other && kind >= c.Kind {
			c = Command{kind, strings.TrimSpace(line[start:cut[0]]), whole && cut[0] == len(line)}
		}
		start = cut[1]
	}
	return c
}

func kindOf(words []string) Kind {
	kind := Other
	for i, word := range words {
		program := path.Base(strings.TrimLeft(word, "("))
		arguments := words[i+1:]
		switch {
		case slices.Contains(arguments, "--version"), slices.Contains(arguments, "--help"):
			return Other
		case checkers[program], program == "test" && word != program, program == "make" && !hasOperand(arguments):
			return Check
		case drivers[program]:
			if slices.ContainsFunc(arguments[:min(len(arguments), 4)], isTarget) {
				return Check
			}
			return kind
		case interpreters[strings.TrimRight(program, "0123456789.")]:
			kind = Program
		case word == "--test" && kind == Program:
			return Check
		case launchers[program], strings.Contains(word, "="), word[0] == '-', '0' <= word[0] && word[0] <= '9':
		default:
			return kind
		}
	}
	return kind
}

func hasOperand(arguments []string) bool {
	return slices.ContainsFunc(arguments, func(word string) bool { return 'a' <= word[0] && word[0] <= 'z' })
}

func isTarget(word string) bool {
	name, _, _ := strings.Cut(word, ":") // as in test:unit
	return targets[name]
}

var (
	exitStatus = regexp.MustCompile(
		`(?i)(?:<returncode>|"(?:exit_?code|return_?code|exit_status)": ?|\bexit code:? |\bexited with code )(-?\d+)`)
	// verdict matches the lines in which test runners and build tools sum up a failure.
	verdict = regexp.MustCompile(`(?m)(?:^|= |, |Tests:? +)[1-9]\d* (?:failed|failing)\b|` +
		`^FAILED \((?:failures|errors)=.*|` +
		`^(?:--- )?FAIL\b.*|^test result: FAILED|BUILD FAIL(?:URE|ED)|^make(?:\[\d+\])?: \*\*\*.*|` +
		`^error: could not compile|\berror TS\d+`)
)

// Failure gives what shows that the command failed, or "" if nothing does.
func (c Command) Failure(call *conversation.Step) string {
	const near = 2000
	result := call.Result.Body
	if c.last {
		status := exitStatus.FindStringSubmatch(english.Head(result, 200))
		if status == nil && call.Result.IsJSON() {
			status = exitStatus.FindStringSubmatch(result[max(0, len(result)-200):])
		}
		switch {
		case status != nil && status[1] == "0":
			return ""
		case status != nil:
			return "exit status " + status[1]
		case call.Failed && call.Error != "":
			return english.Headline(call.Error)
		case call.Failed:
			return "no message"
		}
	}
	for _, f := range append(slices.Clip(call.Result.Fields()), conversation.Field{Value: call.Error}) {
		if line := verdict.FindString(f.Value[max(0, len(f.Value)-near):]); line != "" {
			return strings.TrimLeft(line, "=, ")
		}
	}
	return ""
}
