package mask

import (
	"bytes"
	"strings"
)

// A tool takes secrets after flags whose names do not say so.
type tool struct {
	index int // in scanner.commands
	// endings make the names of its relatives, as dump does of mysql.
	endings []string
	flags   []flag
	// first says that only its first flag is its own, and that another command follows.
	first bool
}

type flag struct {
	text string
	// attached says that the value follows with no space.
	attached bool
	// after is what parts the secret from a user's name before it, if there is one.
	after byte
	kind  string
}

const maxTools = 32

var (
	dashP      = []flag{{text: "-p"}}
	dashUpperP = []flag{{text: "-P"}}
	mysqlFlags = []flag{{text: "-p", attached: true}}
)

var tools = numbered([]rule{
	command("mysql", 1, tool{flags: mysqlFlags, endings: strings.Fields("dump admin import check show sh binlog")}),
	command("mariadb", 3, tool{flags: mysqlFlags, endings: strings.Fields("-dump -admin -import -check")}),
	command("mongo", 1, tool{flags: dashP, endings: strings.Fields("sh dump restore export import stat")}),
	command("sshpass", 1, tool{flags: dashP, first: true}),
	command("cqlsh", 0, tool{flags: dashP}),
	command("login", 1, tool{flags: dashP}),
	command("curl", 0, tool{endings: []string{".exe"}, flags: []flag{
		{text: "-u", after: ':'}, {text: "-U", after: ':'},
		{text: "--user", after: ':'}, {text: "--proxy-user", after: ':'},
		{text: "-b", kind: cookie},
	}}),
	command("http -", 2, tool{flags: []flag{{text: "-a", after: ':'}}}),
	command("redis-cli", 3, tool{flags: []flag{{text: "-a"}}}),
	command("valkey-cli", 1, tool{flags: []flag{{text: "-a"}}}),
	command("sqlcmd", 0, tool{flags: dashUpperP}),
	command("ipmitool", 0, tool{flags: dashUpperP}),
	command("mosquitto_", 2, tool{flags: dashUpperP, endings: strings.Fields("pub sub")}), //nolint:misspell // its name
	command("zip -", 1, tool{flags: dashUpperP}),
	command("unzip", 1, tool{flags: dashUpperP}),
	command("7z ", 0, tool{flags: mysqlFlags}),
	command("ldap", 0, tool{flags: []flag{{text: "-w"}}, endings: strings.Fields("search add modify delete whoami")}),
	command("smbclient", 0, tool{flags: []flag{{text: "-U", after: '%'}, {text: "--user", after: '%'}}}),
	command("lftp", 0, tool{flags: []flag{{text: "-u", after: ','}}}),
	command("ssh-keygen", 1, tool{flags: []flag{{text: "-N"}, {text: "-P"}}}),
	command("openssl", 3, tool{flags: []flag{
		{text: "-k"}, {text: "-passin", after: ':'}, {text: "-passout", after: ':'},
	}}),
	command("gh secret set", 0, tool{flags: []flag{{text: "-b", kind: "secret"}, {text: "--body", kind: "secret"}}}),
	command("create secret", 4, tool{flags: []flag{{text: "--from-literal", after: '=', kind: "secret"}}}),
})

// withLogin are the programs whose login command takes -p.
var withLogin = strings.Fields("docker podman nerdctl buildah skopeo crane oras registry auth az oc cf")

func command(literal string, anchor int, t tool) rule {
	return rule{kind: password, literal: literal, anchor: anchor, form: commandLine, tool: &t}
}

func numbered(tools []rule) []rule {
	for i := range tools {
		tools[i].tool.index = i
	}
	return tools
}

// commandLine reads a command whose name starts at i, written for a shell or as a list of arguments.
func (s *scanner) commandLine(r *rule, start int) (finding, bool) {
	text, t := s.text, r.tool
	i := start + len(strings.TrimRight(r.literal, " -"))
	near := text[:min(len(text), i+maxName)]
	if end := dotted.skip(near, i); end > i {
		if !isOneOf(text[i:end], t.endings) {
			return finding{}, false
		}
		i = end
	}
	isList := quoteAt(text, i) != nil
	if !isList && byteAt(text, i) != ' ' || start < s.commands[t.index] {
		return finding{}, false
	}
	if r.literal == "login" {
		program, _ := wordBefore(text, start)
		if !isList && !endsWithOneOf(program, withLogin) {
			return finding{}, false
		}
	}
	isDirectory := byteAt(text, start-1) == '/' && !hasSuffixFold(text[:start], "bin/")
	if !s.loose && (!startsWord(text, start) || isDirectory) {
		return finding{}, false
	}
	found := s.flags(t, i, isList)
	return finding{}, found && s.loose
}

// flags looks at each flag up to the end of the command. A loose scan reports whether any may have a secret.
func (s *scanner) flags(t *tool, i int, isList bool) bool {
	const maxQuoted = 2048 // how far a line break in quotes is taken for a part of an argument
	text, start := s.text, i
	var open []byte
	defer func() { s.commands[t.index] = i }()
	for i < len(text) {
		char, next := charAt(text, i)
		quote := quoteAt(text, i)
		switch {
		case s.loose && (char == '"' || char == '\\' && byteAt(text, backslashes.skip(text, i)) == '"'):
			return true
		case quote != nil:
			next = i + len(quote)
			switch {
			case isList:
				if oneOf(byteAt(text, spaces.skipEscaped(text, next)), "]):}") {
					return false
				}
			case bytes.Equal(quote, open):
				open = nil
			case open == nil && oneOf(text[i-1], " ="):
				open = quote
			case open == nil && quote[len(quote)-1] == '"' && endsValue(text, next):
				return false
			}
		case char == '\n':
			// A shell's backslash before it makes three of an escape's one.
			continued := text[i-1] == '\\' || next-i > 1 && (next-i-1)%3 == 0
			if !continued && (open == nil && !isList || i-start > maxQuoted) {
				return false
			}
		case open == nil && !isList && (char == '|' || char == ';' || char == '&' && text[i-1] == ' '):
			return false
		case char == '\\':
			next = backslashes.skip(text, i)
		case char == '-' && startsFlag(text, i):
			f, end, found := s.flagValue(t, i)
			if found && s.loose {
				return true
			}
			if found {
				s.also = append(s.also, f)
			}
			if t.first && end > i {
				i = end
				return false
			}
			next = max(next, end)
		case t.first && hasPrefixFold(text[i:], " ssh "):
			return false
		}
		i = next
	}
	return false
}

func endsValue(text []byte, i int) bool { return oneOf(byteAt(text, i), ",]}\x00") }

func startsFlag(text []byte, i int) bool {
	return oneOf(text[i-1], " \t\n\"'") || oneOf(text[i-1], "nt") && byteAt(text, i-2) == '\\'
}

// flagValue reads the secret of the flag at i, if that is one of the tool's. end is past all that it read.
func (s *scanner) flagValue(t *tool, i int) (f finding, end int, found bool) {
	text := s.text
	for _, flag := range t.flags {
		at := i + len(flag.text)
		if !bytes.HasPrefix(text[i:], []byte(flag.text)) {
			// It may be the last of several, as in -fsSu.
			at = alnum.skip(text[:min(len(text), i+8)], i+1)
			if flag.after == 0 || len(flag.text) > 2 || text[at-1] != flag.text[1] || byteAt(text, at) != ' ' {
				continue
			}
		}
		char, next := charAt(text, at)
		if argument := nextArgument(text, at); argument > at {
			if flag.attached {
				continue
			}
			at = argument
		} else if char == '=' {
			at = next
		} else if len(flag.text) > 2 && !s.loose {
			continue
		}
		if s.loose {
			return finding{}, i, true
		}
		n := name{kind: password}
		if flag.kind != "" {
			n.kind = flag.kind
		}
		if n.kind == cookie {
			n.min = longValue
		}
		value := scanner{text: text}
		if flag.after != 0 {
			f, found = value.afterUser(n, at, flag.after)
		} else {
			f, found = value.argument(n, at)
		}
		end = max(i, value.judged)
		if quoteAt(text, at) != nil && end > i {
			end += len(quoteAt(text, end))
		}
		return f, end, found && !isPorts(text[f.start:f.end])
	}
	return finding{}, i, false
}

var portChars = classOf(digits + ":.")

// isPorts knows docker run's -p 3306:3306, which may follow an image's name.
func isPorts(value []byte) bool {
	return portChars.skip(value, 0) == len(value) && bytes.IndexByte(value, ':') >= 0
}

var userChars = classOf(digits + upper + lower + "_-.@+${}/")

// afterUser reads the password of the argument user:password at i.
func (s *scanner) afterUser(n name, i int, separator byte) (finding, bool) {
	text := s.text
	quote := quoteAt(text, i)
	user := i + len(quote)
	end := userChars.skipEscaped(text[:min(len(text), user+2*maxName)], user)
	char, start := charAt(text, end)
	switch {
	case char != separator || isOneOf(text[user:end], []string{"env", "file", "fd"}):
		return finding{}, false
	case quote == nil:
		return s.argument(n, start)
	}
	return s.value(n.kind, start, endOfString(text, start, quote))
}

// nextArgument gives the start of the argument after the one that ends at i: after blanks, or in a list of JSON or
// YAML. It gives i if none follows.
func nextArgument(text []byte, i int) int {
	if quote := quoteAt(text, i); quote != nil {
		comma := i + len(quote)
		next := spaces.skipEscaped(text, comma+1)
		if byteAt(text, comma) == ',' && bytes.Equal(quoteAt(text, next), quote) {
			return next
		}
		if lineBreakEnd(text, comma) < 0 {
			return i
		}
	}
	next := blanks.skipEscaped(text, i)
	if line := lineBreakEnd(text, next+len(quoteAt(text, i))); line >= 0 {
		next = indentEnd(text, line)
		if hasPrefixFold(text[next:], "- ") {
			return next + 2
		}
		if line-i > 2 && (line-blanks.skip(text, i)-1)%3 == 0 { // a continued line, in JSON
			return next
		}
		return i
	}
	if byteAt(text, next) == '\\' && byteAt(text, next+1) == '\n' {
		return blanks.skip(text, next+2)
	}
	return next
}

// flagWords follow a flag in prose and help texts.
var flagWords = strings.Fields(`option options flag flags argument parameter switch value and or to is in for with the
	was if when on as but not will can instead of`)

// argument reads one word of a command, with or without quotes.
func (s *scanner) argument(n name, i int) (finding, bool) {
	text := s.text
	if quote := quoteAt(text, i); quote != nil {
		if hasPrefixFold(text[i+len(quote):], "-") {
			return finding{}, false
		}
		return s.quotedValue(n, i+len(quote), quote, false)
	}
	if oneOf(byteAt(text, i), "-[{=:,.#") || !n.admits(text[i:]) {
		return finding{}, false
	}
	end := argumentChars.skipEscaped(text, i)
	s.judged = end
	word := bytes.TrimRight(text[i:end], ".,")
	isMetavariable := variableChars.skip(word, 0) == len(word) && !digitChars.any(word) && namesSecret(word)
	if len(word) == 0 || isOneOf(word, flagWords) || isMetavariable || text[i] == '$' && len(word) == 1 {
		return finding{}, false
	}
	return s.value(n.kind, i, i+len(word))
}

// piped reads the secret that echo hands to the command that goes on at i.
func (s *scanner) piped(r *rule, i int) (finding, bool) {
	const maxCommand = 256
	if s.loose {
		return finding{}, true
	}
	from := max(0, i-maxCommand, s.paired)
	if from >= i {
		return finding{}, false
	}
	s.paired = i
	pipe := from + bytes.LastIndexByte(s.text[from:i], '|')
	echo := from + bytes.LastIndex(s.text[from:max(from, pipe)], []byte("echo "))
	if echo < from {
		return finding{}, false
	}
	value := scanner{text: s.text[:pipe]}
	start := echo + len("echo ")
	if hasPrefixFold(value.text[start:], "-n ") {
		start += len("-n ")
	}
	f, found := value.argument(name{kind: r.kind}, start)
	if found && blanks.skip(value.text, f.end+len(quoteAt(value.text, f.end))) == pipe {
		s.also = append(s.also, f)
	}
	return finding{}, false
}

// htpasswd reads the last argument of that command, if its first flags, which start at i, have the b that allows it.
func (s *scanner) htpasswd(i int) (finding, bool) {
	text := s.text[:min(len(s.text), i+2*maxGap)]
	end := alnum.skip(text, i)
	if s.loose || bytes.IndexByte(text[i:end], 'b') < 0 {
		return finding{}, s.loose
	}
	words := 3 // the file, the user and the password
	if bytes.IndexByte(text[i:end], 'n') >= 0 {
		words--
	}
	for ; words > 1; words-- {
		i = blanks.skip(text, end)
		i += len(quoteAt(text, i))
		end = argumentChars.skipEscaped(text, i)
		end += len(quoteAt(text, end))
		if byteAt(text, end) != ' ' {
			return finding{}, false
		}
	}
	return s.argument(name{kind: password}, blanks.skip(text, end))
}
