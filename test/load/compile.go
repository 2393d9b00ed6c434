package load

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// A node is one protobuf field of a recording.
type node struct {
	number   protowire.Number
	kind     nodeKind
	encoded  []byte // a fixedNode's, with its tag
	children []node
	parts    []part
	value    int64
}

type nodeKind uint8

const (
	fixedNode nodeKind = iota
	messageNode
	textNode
	timeNode
	tokensNode
)

// A part is literal text and the slot that follows it, if slot is not negative.
type part struct {
	literal string
	slot    int
}

// A slot is something in a recording that is replaced, and by the same thing wherever it occurs.
type slot struct {
	kind     slotKind
	recorded string
	value    int64 // of a timestamp or a token count
}

type slotKind uint8

const (
	// Replaced in each round.
	binaryID slotKind = iota
	textID
	sentence
	filePath
	timestamp
	tokenCount
	// In each session.
	sessionID
	userID
	// In each application.
	serviceName
	agentName
	toolName
	standingSentence
)

const sentencePattern = `[A-Z][\w-]*(?: [\w,;./-]+)+?[.?]\B`

// patterns find the slots inside text. Each has one group, and the first to match wins.
var patterns = []struct {
	kind   slotKind
	source string
}{
	{sentence, `(` + sentencePattern + `)`},
	{userID, `\b([0-9a-f]{64})\b`},
	{textID, `([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})`},
	{textID, `\b(?:call_|chatcmpl-|msg_01|req_01|toolu_01)([a-z]*[A-Z0-9][A-Za-z0-9]*)`},
	{textID, `\b(?:A|R|L|INV)-(\d+)\b`},
	{timestamp, `(\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z)`},
	{tokenCount, `(?i:token)\w*\\*["']: ?(\d+)`},
	{filePath, `/srv/project/([\w/]+)`},
}

var (
	sentences = regexp.MustCompile(sentencePattern)
	// standingText is what an application says in every session: system prompts and descriptions.
	standingText = regexp.MustCompile(`# Role.(?:[^"]|"\w+\\*")*|description\\*": ?\\*"[^"]*`)
	// frameworkText is the same in every application.
	frameworkText = []string{"Please fix your mistakes.", "You are an agent."}
)

type compiler struct {
	*recording
	finder *regexp.Regexp
	known  map[string]slotKind // names, ids and standing sentences
	index  map[slot]int
}

func newCompiler(r *recording, truth truthFile, messages []protoreflect.Message) *compiler {
	c := &compiler{recording: r, known: map[string]slotKind{}, index: map[slot]int{}}
	for _, message := range messages {
		c.survey(message, "")
	}
	for _, id := range truth.Sessions {
		c.known[id] = sessionID
	}
	// Names in upper case, and main, are the runtime's own.
	for _, name := range truth.Agents {
		if name != "main" && name == strings.ToLower(name) {
			c.known[name] = agentName
		}
	}
	for _, call := range truth.ToolCalls {
		for name := range strings.SplitSeq(strings.TrimPrefix(call.Tool, "mcp__"), "__") {
			if name == strings.ToLower(name) {
				c.known[name] = toolName
			}
		}
	}
	var words []string
	for word, kind := range c.known {
		if kind != standingSentence {
			words = append(words, regexp.QuoteMeta(word))
		}
	}
	slices.SortFunc(words, func(a, b string) int { return len(b) - len(a) })
	source := "(" + strings.Join(words, "|") + ")"
	for _, p := range patterns {
		source += "|" + p.source
	}
	c.finder = regexp.MustCompile(source)
	return c
}

// shortID matches the ids that no pattern would know inside a payload.
var shortID = regexp.MustCompile(`^(?:[A-Za-z0-9]{8}|[0-9a-f]{17})$`)

// survey finds what can only be told from its place: ids by their keys, and standing sentences.
func (c *compiler) survey(m protoreflect.Message, key string) {
	eachField(m, func(f protoreflect.FieldDescriptor, v protoreflect.Value) {
		switch {
		case f.Message() != nil:
			c.survey(v.Message(), key)
		case f.Name() == "key":
			key = v.String()
		case f.Name() != "string_value":
		case strings.HasSuffix(key, "id") && shortID.MatchString(v.String()):
			c.known[v.String()] = textID
		case key == "service.name" && c.isServer:
			c.known[v.String()] = serviceName
		case len(v.String()) < 4096: // longer values only repeat the history
			standing := standingText.FindAllString(v.String(), -1)
			if strings.HasSuffix(key, "description") {
				standing = append(standing, v.String())
			}
			for _, s := range sentences.FindAllString(strings.Join(standing, "\n"), -1) {
				c.known[s] = standingSentence
			}
		}
	})
}

func (c *compiler) compile(m protoreflect.Message, key string) (nodes []node) {
	eachField(m, func(f protoreflect.FieldDescriptor, v protoreflect.Value) {
		n := node{number: f.Number(), kind: textNode}
		switch name := string(f.Name()); {
		case f.Message() != nil:
			n.kind, n.children = messageNode, c.compile(v.Message(), key)
		case f.Kind() == protoreflect.BytesKind && strings.HasSuffix(name, "_id"):
			n.parts = []part{{slot: c.slotOf(slot{kind: binaryID, recorded: string(v.Bytes())})}}
		case name == "key":
			key = v.String()
			n.parts = []part{{key, -1}}
		case f.Kind() == protoreflect.StringKind:
			n.parts = c.partsOf(v.String())
		case strings.HasSuffix(name, "unix_nano"):
			n.kind, n.value = timeNode, int64(v.Uint())
			if c.end = max(c.end, n.value); c.start == 0 || n.value < c.start {
				c.start = n.value
			}
		case name == "int_value" && strings.Contains(key, "token"):
			n.kind, n.value = tokensNode, v.Int()
		default:
			alone := m.New()
			alone.Set(f, v)
			n.kind = fixedNode
			n.encoded, _ = proto.Marshal(alone.Interface()) // it was just read
		}
		nodes = append(nodes, n)
	})
	return nodes
}

// partsOf cuts text at its slots.
func (c *compiler) partsOf(text string) (parts []part) {
	copied := 0
	for _, match := range c.finder.FindAllStringSubmatchIndex(text, -1) {
		group := 1
		for match[2*group] < 0 {
			group++
		}
		start, end := match[2*group], match[2*group+1]
		s := slot{recorded: text[start:end]}
		var known bool
		if s.kind, known = c.known[s.recorded]; !known {
			s.kind = patterns[group-2].kind
		}
		switch {
		case slices.Contains(frameworkText, s.recorded):
			continue
		case s.kind == timestamp:
			at, _ := time.Parse(time.RFC3339, s.recorded)
			s.value = at.UnixNano()
		case s.kind == tokenCount:
			s.value, _ = strconv.ParseInt(s.recorded, 10, 64)
		}
		parts = append(parts, part{text[copied:start], c.slotOf(s)})
		copied = end
	}
	return append(parts, part{text[copied:], -1})
}

func (c *compiler) slotOf(s slot) int {
	i, ok := c.index[s]
	if !ok {
		i, c.index[s] = len(c.slots), len(c.slots)
		c.slots = append(c.slots, s)
	}
	return i
}
