package codex

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/parsers/imported"
	"github.com/synapsee/synapsee/parsers/parse"
)

// Rollouts is the imported.Format of the files that Codex keeps, one for each session and subagent.
type Rollouts struct{}

func (Rollouts) Folders(getenv func(string) string, home string) []string {
	root := cmp.Or(getenv("CODEX_HOME"), filepath.Join(home, ".codex"))
	return []string{filepath.Join(root, "sessions"), filepath.Join(root, "archived_sessions")}
}

func (Rollouts) Rank(path string) (int, bool) { return 0, strings.HasSuffix(path, ".jsonl") }

var sessionInName = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

func (Rollouts) NewReader(w *imported.Writer, _ fs.FS, name string) imported.Reader {
	return &rollout{
		Thread: imported.Thread{Writer: w}, named: sessionInName.FindString(name), tools: map[string]*toolCall{},
	}
}

// rollout reads one file. Its events name no turn, since Codex's own log records do not.
type rollout struct {
	imported.Thread
	// named is the session in the file's name, which stands in for a first line that is damaged.
	named string
	// at is the time of the line at hand, and previous that of the last one that a model call would have waited for.
	at, previous int64
	// forked says that it may start with another session's lines, and copying that the line at hand is one.
	forked, copying bool
	// ownFrom is the ordinal of the first line that is no copy, if the file says.
	ownFrom int64

	model, tier string
	// taskStart is when a task began that has no request yet.
	taskStart int64

	// call is the one whose reply is being read. answered says that a tool's result has come since, and broken that
	// its stream ended with no tokens.
	call             *imported.ModelCall
	answered, broken bool
	calls            int
	tools            map[string]*toolCall
	usage            usageLog
}

func (r *rollout) Read(record imported.Record) error {
	kind, payload := record.Text("type"), imported.RecordOf(record.Get("payload"))
	if kind == "" || !record.Get("payload").Exists() {
		return fmt.Errorf("%w: each line of Codex's has a type and a payload", imported.ErrForeign)
	}
	at, err := record.Time("timestamp")
	if err != nil {
		return err
	}
	copied := r.copying
	r.noteCopy(kind, record, payload, at)
	if copied && !r.copying {
		r.RelayUnanswered()
	}
	r.at = at
	if r.Session == "" {
		if err := r.readMeta(kind, payload); err != nil {
			return err
		}
	}
	switch kind {
	case "turn_context":
		r.readSettings(payload)
	case "response_item":
		r.readItem(payload, record.Get("payload"))
	case "token_usage_record":
		r.usage.recorded = true
		r.readUsage(payload.Text("usage"), payload.Text("model"))
	case "compacted":
		r.compact(payload)
	case "event_msg":
		r.readEvent(payload, record.Get("ordinal").Exists())
	}
	return nil
}

func (r *rollout) readMeta(kind string, meta imported.Record) error {
	if kind != "session_meta" {
		meta = nil
	}
	r.Session, r.Agent = cmp.Or(meta.Text("id"), r.named), mainAgent
	if r.Session == "" {
		return errors.New("neither a session_meta before it nor the file's name says which session it is of")
	}
	source := meta.Get("source").Get("subagent")
	if source.Exists() {
		r.Agent = cmp.Or(meta.Text("agent_role"), source.Get("thread_spawn.agent_role").Str, source.Str, subagent)
	}
	r.Origin = r.Writer.Origin(imported.Scope, Parser{}.Name(), cmp.Or(meta.Text("originator"), Parser{}.Name()), "",
		imported.Attr{Key: "service.version", Value: meta.Text("cli_version")},
		imported.Attr{Key: "process.working_directory", Value: meta.Text("cwd")},
		imported.Attr{Key: "vcs.ref.head.name", Value: meta.Get("git").Get("branch").Str},
		imported.Attr{Key: "parent.conversation.id", Value: source.Get("thread_spawn.parent_thread_id").Str})
	system := meta.Get("base_instructions").Get("text").Str
	r.SetSystem(system)
	// A fork that has a base leaves its history in that file.
	r.Partial = system == "" || meta.Get("history_base").Exists()
	r.forked, r.ownFrom = !meta.Get("history_base").Exists(), meta.Get("subagent_history_start_ordinal").Int()
	return nil
}

// copyPause is longer than any between the lines that a fork copies, which all get the time of the fork.
const copyPause = int64(2 * time.Second)

// noteCopy finds the lines of another session, from its session_meta up to this one's first task.
func (r *rollout) noteCopy(kind string, record, payload imported.Record, at int64) {
	switch ordinal := record.Get("ordinal"); {
	case r.ownFrom > 0 && ordinal.Exists():
		r.copying = ordinal.Int() < r.ownFrom
	case kind == "session_meta":
		r.copying = r.copying || r.forked && r.calls == 0 && payload.Text("id") != r.Session
	case !r.copying:
	case payload.Text("type") == "task_started" && len(payload.Text("turn_id")) == len(r.Session):
		r.copying = payload.Text("turn_id") < r.Session // ids begin with the time
	default:
		r.copying = at-r.at < copyPause
	}
}

func (r *rollout) readSettings(settings imported.Record) {
	r.model = cmp.Or(settings.Text("model"), r.model)
	r.tier = cmp.Or(settings.Text("service_tier"), r.tier)
}

func (r *rollout) readEvent(event imported.Record, hasOrdinal bool) {
	kind := event.Text("type")
	if kind == "token_count" {
		r.readCount(event.Get("info"), hasOrdinal)
	}
	if r.copying {
		return
	}
	switch kind {
	case "thread_settings_applied":
		r.tier = ""
		r.readSettings(imported.RecordOf(event.Get("thread_settings")))
	case "task_started":
		r.endCall()
		r.taskStart, r.previous = r.Start(r.at), r.at
	case "item_completed":
		r.readOutcome(imported.RecordOf(event.Get("item")))
	case "turn_aborted":
		if r.call != nil && r.call.Usage == "" && !r.answered {
			r.call.Unfinished = true
		}
		r.endCall()
	case "task_complete":
		r.endTask(event.Get("error").Get("message").Str)
	case "thread_rolled_back": // the model no longer sees the last turns
		r.Partial = true
	}
}

// endTask puts an error on the call that it broke off, or else on one that was refused.
func (r *rollout) endTask(failure string) {
	if failure != "" {
		if r.call == nil || r.answered || r.call.Usage != "" {
			r.beginCall()
		}
		r.call.End, r.call.Error = r.at, failure
	}
	r.endCall()
}

func (r *rollout) compact(compacted imported.Record) {
	r.endCall()
	r.Rewind("")
	history := compacted.Get("replacement_history").Array()
	for _, item := range history {
		r.Relay(parse.AppendMessage(nil, parse.RoleUser, item)...)
	}
	if len(history) == 0 {
		r.Relay(parse.Said(parse.RoleUser, compacted.Text("message"))...)
	}
}

func (r *rollout) beginCall() {
	r.endCall()
	r.calls++
	r.call = r.Call(fmt.Sprint(r.Session, "#", r.calls), min(cmp.Or(r.previous, r.at), r.at))
	r.call.Model, r.call.ServiceTier, r.call.End = r.model, r.tier, r.at
	r.call.Usage, r.usage.early = r.usage.early, ""
}

func (r *rollout) endCall() {
	if r.call != nil {
		r.WriteCall(r.call)
		r.previous = max(r.previous, r.call.End)
	}
	r.call, r.answered, r.broken = nil, false, false
}

// Flush leaves a call whose tokens are still to come, since only they would tie it to what Codex exported.
func (r *rollout) Flush() {
	if r.call != nil && r.call.Usage != "" {
		r.WriteCall(r.call)
	}
}

// usageLog tells a call's tokens from their repeats. Codex writes token_count whenever anything in it changes, and
// newer versions also a token_usage_record for each call.
type usageLog struct {
	total int64
	// recorded says that a record has given the tokens that the next count adds.
	recorded bool
	// early has those of a reply that is still to be written, as in the first versions.
	early string
}

func (r *rollout) readCount(info gjson.Result, hasOrdinal bool) {
	total, last := info.Get("total_token_usage.total_tokens").Int(), info.Get("last_token_usage")
	if !info.IsObject() || total == r.usage.total {
		r.broken = r.call != nil && r.call.Usage == "" && len(r.tools) == 0 && !r.answered
		return
	}
	recorded := r.usage.recorded
	r.usage.total, r.usage.recorded = total, false
	switch {
	case recorded || r.copying || last.Get("output_tokens").Int() == 0:
	case r.call != nil && r.call.Usage == "":
		r.readUsage(last.Raw, "")
	case !hasOrdinal:
		r.endCall()
		r.usage.early = last.Raw
	}
}

// readUsage ends a call. One that generated nothing only warmed the cache.
func (r *rollout) readUsage(usage, model string) {
	if r.copying || r.call == nil && gjson.Get(usage, "output_tokens").Int() == 0 {
		return
	}
	if r.call == nil {
		r.beginCall()
	}
	r.call.Usage, r.call.Model = usage, cmp.Or(model, r.call.Model)
	if !r.answered {
		r.call.End = r.at
	}
	r.endCall()
}
