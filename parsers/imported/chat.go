package imported

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/parsers/parse"
)

// Chat is the Format of package chat: one run a record, with OpenAI's messages.
type Chat struct {
	// contents has the last digest of each id's messages. A later run with that id must go on from them.
	contents *simplelru.LRU[uint64, uint64]
}

func (*Chat) Folders(func(string) string, string) []string { return nil }

func (*Chat) Rank(name string) (int, bool) {
	if filepath.Base(name) == "manifest.json" { // an export's own
		return 0, false
	}
	return 0, slices.Contains([]string{".jsonl", ".ndjson", ".json"}, strings.ToLower(filepath.Ext(name)))
}

func (c *Chat) NewReader(w *Writer, _ fs.FS, _ string) Reader {
	if c.contents == nil {
		c.contents = NewMemory[uint64]()
	}
	return chatReader{c, w}
}

type chatReader struct {
	*Chat
	writer *Writer
}

func (chatReader) Flush() {}

func (r chatReader) Read(record Record) error {
	list := record.Get("messages")
	if !list.Exists() {
		return fmt.Errorf("%w: a run has messages", ErrForeign)
	}
	run := chatRun{Thread: Thread{Writer: r.writer}, model: record.Text("model"), usage: record.Get("usage").Raw}
	var errs [6]error
	run.messages, errs[0] = chatMessages(list)
	run.Session, errs[1] = chatID(record, xxh3.HashString(list.Raw))
	run.passed, errs[2] = chatOutcome(record.Get("passed"))
	run.now, run.Undated = time.Now().Truncate(time.Millisecond).UnixNano(), record.Text("started") == ""
	if !run.Undated {
		run.now, errs[3] = record.Time("started")
	}
	run.tools, errs[4] = chatTools(record.Get("tools", "functions"))
	errs[5] = checkUsage(run.usage)
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	key, digests := xxh3.HashString(run.Session), run.digests()
	if earlier, met := r.contents.Get(key); met && !slices.Contains(digests, earlier) {
		return fmt.Errorf("an earlier run has the id %.100q too: give each its own", run.Session)
	}
	r.contents.Add(key, digests[len(digests)-1])
	run.Origin = r.writer.Origin(Scope, "chat", cmp.Or(record.Text("service"), "chat"), record.Text("user"),
		chatAttributes(record)...)
	run.write(digests)
	return nil
}

func chatID(record Record, content uint64) (string, error) {
	if id := record.Get("id"); id.Type != gjson.Null && id.Type != gjson.String && id.Type != gjson.Number {
		return "", fmt.Errorf("its id must be a text or a number, not %.40s", id.Raw)
	}
	return cmp.Or(strings.TrimSpace(record.Text("id")), fmt.Sprintf("chat-%016x", content)), nil
}

func chatOutcome(value gjson.Result) (*bool, error) {
	text := strings.TrimSpace(value.String())
	if text == "" {
		return nil, nil
	}
	passed, err := strconv.ParseBool(text)
	if err != nil {
		return nil, fmt.Errorf("passed must be true, false or null, not %.40s", value.Raw)
	}
	return &passed, nil
}

func checkUsage(usage string) error {
	if usage != "" && usage[0] != '{' || hasQuotedCount(unquoteCounts(usage)) {
		return fmt.Errorf("usage must be an object with numbers of tokens, not %.200s", usage)
	}
	return nil
}

// chatTools takes names as well as declarations.
func chatTools(list gjson.Result) (tools []parse.Tool, err error) {
	if list.Exists() && !list.IsArray() {
		return nil, errors.New("tools must be a list of names or declarations")
	}
	for _, item := range list.Array() {
		tool := parse.DeclaredTool(item)
		if item.Type == gjson.String {
			tool = parse.Tool{Name: item.Str}
		}
		if tool.Name != "" {
			tools = append(tools, tool)
		}
	}
	return tools, nil
}

var chatFields = []string{
	"id", "messages", "model", "tools", "functions", "passed", "started", "service", "user", "usage",
}

// chatAttributes gives the run's other short values and those of its metadata, to filter and group by.
func chatAttributes(record Record) (attrs []Attr) {
	const most, longest = 32, 256
	for _, f := range record.Append(record.Get("metadata")) {
		if !slices.Contains(chatFields, f.Key) && f.Value.Type != gjson.JSON &&
			len(f.Value.Raw) <= longest && len(attrs) < most {
			attrs = append(attrs, Attr{f.Key, f.Value.String()})
		}
	}
	return attrs
}

// chatMessage is one message, with the fields that some logs add to a reply.
type chatMessage struct {
	parse.Message
	model, usage, finishReason string
}

var chatRoles = []string{"system", "developer", "user", "assistant", "tool", "function", "human", "ai", "model"}

func chatMessages(list gjson.Result) (messages []chatMessage, err error) {
	if !list.IsArray() {
		return nil, errors.New("messages must be a list")
	}
	var parts []parse.Message
	var fields Record
	items := list.Array()
	messages = make([]chatMessage, 0, len(items))
	for i, item := range items {
		fields = fields[:0].Append(item)
		role := strings.ToLower(strings.TrimSpace(fields.Text("role")))
		parts = appendChatMessage(parts[:0], fields, item)
		// The calls, results and reasoning of OpenAI's Responses are items with no role.
		isItem := role == "" && fields.Get("type").Exists() && len(parts) > 0 && parts[0].Role != parse.RoleUser
		if !isItem && !slices.Contains(chatRoles, role) {
			return nil, fmt.Errorf("message %d has the role %.40q: it must be system, user, assistant or tool", i+1, role)
		}
		if err := checkUsage(fields.Get("usage").Raw); err != nil {
			return nil, fmt.Errorf("message %d: %w", i+1, err)
		}
		if len(parts) == 0 && parse.Role(role) == parse.RoleAssistant {
			parts = append(parts, parse.Message{Role: parse.RoleAssistant})
		}
		for _, m := range parts {
			m.Failed = m.Failed || fields.Get("is_error").Bool()
			last := len(messages) - 1
			if m.Role == parse.RoleAssistant && last >= 0 && continuesReply(messages[last].Message, isItem) {
				messages[last].Message = JoinReplies(messages[last].Message, m)
				continue
			}
			messages = append(messages,
				chatMessage{m, fields.Text("model"), fields.Get("usage").Raw, fields.Text("finish_reason")})
		}
	}
	if len(messages) == 0 {
		return nil, errors.New("it has no message with content")
	}
	return messages, nil
}

// appendChatMessage spares the commonest messages, which are plain text, a second pass.
func appendChatMessage(to []parse.Message, fields Record, item gjson.Result) []parse.Message {
	isPlain := !slices.ContainsFunc(fields, func(f Field) bool {
		return f.Value.Type != gjson.String || f.Key != "role" && f.Key != "content" && f.Key != "tool_call_id"
	})
	if !isPlain {
		return parse.AppendMessage(to, parse.RoleUser, item)
	}
	m := parse.Message{Role: parse.Role(fields.Text("role")), CallID: fields.Text("tool_call_id")}
	return parse.AppendBlocks(to, m, fields.Get("content"))
}

func continuesReply(last parse.Message, isItem bool) bool {
	onlyThought := last.Reasoning != "" && last.Text == "" && len(last.ToolCalls) == 0
	return last.Role == parse.RoleAssistant && (isItem || onlyThought)
}

// JoinReplies makes one message of two parts of a reply.
func JoinReplies(a, b parse.Message) parse.Message {
	a.Role, a.Text, a.Reasoning = b.Role, parse.JoinLines(a.Text, b.Text), parse.JoinLines(a.Reasoning, b.Reasoning)
	a.ToolCalls, a.Images = append(a.ToolCalls, b.ToolCalls...), append(a.Images, b.Images...)
	a.Opaque = a.Opaque || b.Opaque
	return a
}
