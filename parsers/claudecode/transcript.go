package claudecode

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/parsers/imported"
	"github.com/synapsee/synapsee/parsers/parse"
)

// Transcripts is the imported.Format of the files that Claude Code keeps of its sessions and their subagents.
type Transcripts struct {
	// owners has the thread in which each reply was first met. Older versions copy a fork's history with no mark.
	owners *simplelru.LRU[uint64, uint64]
}

func (*Transcripts) Folders(getenv func(string) string, home string) []string {
	return []string{filepath.Join(cmp.Or(getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), "projects")}
}

// sideCallsFile has the calls that belong to no conversation, such as those that compact one.
const sideCallsFile = "calls.jsonl.record"

// Rank puts subagents last, since some repeat their parent's history.
func (*Transcripts) Rank(path string) (rank int, wanted bool) {
	name := filepath.Base(path)
	if strings.HasPrefix(name, "agent-") {
		rank = 1
	}
	return rank, strings.HasSuffix(name, ".jsonl") || name == sideCallsFile
}

func (t *Transcripts) NewReader(w *imported.Writer, folder fs.FS, name string) imported.Reader {
	if t.owners == nil {
		t.owners = imported.NewMemory[uint64]()
	}
	stem, _, _ := strings.Cut(name, ".jsonl")
	return &transcript{
		Transcripts: t, writer: w, folder: folder, metaName: stem + ".meta.json",
		places: imported.NewMemory[place](), ids: imported.NewMemory[int64](),
	}
}

// transcript reads one file.
type transcript struct {
	*Transcripts
	writer   *imported.Writer
	folder   fs.FS
	metaName string

	// threads has the one that was used last at its end.
	threads []*thread
	places  *simplelru.LRU[uint64, place]
	// ids has the size of the prompt for a model call's, and the number of uses for a tool call's.
	ids *simplelru.LRU[uint64, int64]
	// queued is when a prompt was queued before the file had any row, which is as the process began.
	queued int64
	// early has the rows of a first reply that a busy client wrote before its prompt.
	early []row

	setups setups
}

// place is where a row stands: in which thread, after which model call, and after how many compactions.
type place struct {
	thread      *thread
	call        string
	compactions int
}

// row is a line that is a part of the conversation.
type row struct {
	imported.Record
	at      int64
	message imported.Record
}

func (t *transcript) Read(record imported.Record) error {
	kind := record.Get("type")
	if kind.Type != gjson.String || record.Get("payload").Exists() {
		return fmt.Errorf("%w: each line of Claude Code's has a type, and no payload", imported.ErrForeign)
	}
	switch kind.Str {
	case "user", "assistant", "system", "attachment":
		return t.readRow(kind.Str, record)
	case "api-request-shape", "api-request":
		t.setups.read(kind.Str, record)
	case "queue-operation":
		if t.places.Len() == 0 && t.queued == 0 {
			t.queued, _ = record.Time("timestamp") // without it, nothing is taken for a copy
		}
	}
	return nil
}

func (t *transcript) readRow(kind string, record imported.Record) error {
	at, err := record.Time("timestamp")
	if err != nil {
		return err
	}
	r := row{record, at, imported.RecordOf(record.Get("message"))}
	switch {
	case r.Text("sessionId") == "":
		return fmt.Errorf("a row of the type %s has no sessionId", kind)
	case (kind == "user" || kind == "assistant") && !r.message.Get("content").Exists():
		return fmt.Errorf("a row of the type %s has no message with content", kind)
	}
	if kind == "assistant" && t.places.Len() == 0 && r.Text("parentUuid") != "" && len(t.early) < mostEarly {
		t.early = append(t.early, r)
		return nil
	}
	if len(t.early) > 0 && r.at >= t.early[0].at {
		t.placeEarly()
	}
	t.place(r)
	return nil
}

// mostEarly is far above the blocks of one reply.
const mostEarly = 64

func (t *transcript) placeEarly() {
	for _, r := range t.early {
		t.place(r)
	}
	t.early = nil
}

func (t *transcript) place(r row) {
	id := parse.Key(r.Text("uuid"))
	if id != 0 && t.places.Contains(id) { // it was written twice
		return
	}
	th := t.threadOf(r)
	switch kind := r.Text("type"); {
	case th.ignored:
	case th.Run == sideCallsAgent:
		th.readSideCall(r)
	case kind == "user":
		th.readUser(r)
	case kind == "assistant":
		th.readAssistant(r)
	case kind == "attachment":
		th.readAttachment(r)
	case r.Text("subtype") == "compact_boundary":
		th.compact(r)
	}
	if id != 0 {
		t.places.Add(id, place{th, th.Last(), th.compactions})
	}
}

func (t *transcript) parentOf(r row) place {
	parent, _ := t.places.Peek(parse.Key(r.Text("parentUuid")))
	return parent
}

// mostThreads is far above the sessions and subagents that are under way at once in one file.
const mostThreads = 64

func (t *transcript) threadOf(r row) *thread {
	session, run := r.Text("sessionId"), ""
	if r.Get("isSidechain").Bool() {
		run = r.Text("agentId")
		// The first versions have their subagents in the session's own file, with no ids.
		parent := t.parentOf(r).thread
		if parent != nil && (parent.ignored || run == "" && parent.Run != "") {
			return parent
		}
		run = cmp.Or(run, r.Text("uuid"))
	}
	at := slices.IndexFunc(t.threads, func(th *thread) bool { return th.Session == session && th.Run == run })
	if at >= 0 {
		th := t.threads[at]
		t.threads = append(slices.Delete(t.threads, at, at+1), th)
		return th
	}
	if len(t.threads) == mostThreads {
		t.threads[0].flush()
		*t.threads[0] = thread{} // its rows' places keep it alive
		t.threads = slices.Delete(t.threads, 0, 1)
	}
	t.threads = append(t.threads, t.newThread(r, session, run))
	return t.threads[len(t.threads)-1]
}

func (t *transcript) newThread(first row, session, run string) *thread {
	branch := first.Text("gitBranch")
	if branch == "HEAD" { // also where there is no repository
		branch = ""
	}
	th := &thread{file: t, tools: map[string]*imported.ToolCall{}}
	th.Writer, th.Place = t.writer, imported.Place{Session: session, Run: run, Agent: mainAgent}
	th.Origin = t.writer.Origin(imported.Scope, Parser{}.Name(), Parser{}.Name(), "",
		imported.Attr{Key: "service.version", Value: first.Text("version")},
		imported.Attr{Key: "process.working_directory", Value: first.Text("cwd")},
		imported.Attr{Key: "vcs.ref.head.name", Value: branch})
	if run != "" {
		meta, _ := fs.ReadFile(t.folder, t.metaName) // without it, the call that started the subagent names it
		th.Agent, th.ParentRun = gjson.GetBytes(meta, "agentType").Str, gjson.GetBytes(meta, "parentAgentId").Str
		// Version 2.0 starts a few subagents with this prompt whenever it is opened.
		th.ignored = first.message.Get("content").Str == "Warmup"
	}
	return th
}

func (t *transcript) Flush() {
	if t.places.Len() > 0 {
		t.placeEarly()
	}
	for _, th := range t.threads {
		th.flush()
	}
}

// isCopy tells a row that a fork took over from the session that it was made of.
func (t *transcript) isCopy(r row) bool {
	asked := r.Text("requestSessionId")
	// In a terminal, the first rows may be written after a second prompt was queued.
	predates := r.at < t.queued && r.Text("entrypoint") != "cli"
	return predates || r.Get("forkedFrom").Exists() || asked != "" && asked != r.Text("sessionId")
}

// claim reports whether a row of a reply is the thread's own, and not one that another has had before.
func (t *transcript) claim(th *thread, r row, reply string) bool {
	key, thread := parse.Key(reply+r.Text("uuid")+r.Text("timestamp")), parse.Key(th.Session+"/"+th.Run)
	owner, known := t.owners.Get(key)
	if !known {
		t.owners.Add(key, thread)
	}
	return !known || owner == thread
}

// setup is what a model was given beside the history.
type setup struct {
	system string
	tools  []parse.Tool
}

func setupOf(system, tools gjson.Result) setup {
	said := parse.AppendBlocks(nil, parse.Message{Role: parse.RoleSystem}, system)
	s := setup{tools: parse.DeclaredTools(tools)}
	if len(said) > 0 {
		s.system = said[0].Text
	}
	return s
}

// setups holds the requests that newer versions note before their replies.
type setups struct {
	shapes   map[string]setup
	requests map[string]request
	// model is the one that was last asked for.
	model string
}

type request struct {
	setup
	at int64
}

// mostSetups is far above the requests that are under way at once.
const mostSetups = 64

func (s *setups) read(kind string, record imported.Record) {
	if len(s.shapes) > mostSetups || s.shapes == nil {
		s.shapes = map[string]setup{}
	}
	if len(s.requests) > mostSetups || s.requests == nil {
		s.requests = map[string]request{}
	}
	hash := record.Text("shapeHash")
	if kind == "api-request-shape" {
		shape := imported.RecordOf(record.Get("shape"))
		s.shapes[hash] = setupOf(shape.Get("system"), shape.Get("tools"))
		return
	}
	at, _ := record.Time("timestamp") // without it, the call starts at the row before
	s.requests[record.Text("id")], s.model = request{s.shapes[hash], at}, record.Get("params").Get("model").Str
}

func (s *setups) take(id string) request {
	found := s.requests[id]
	delete(s.requests, id)
	return found
}
