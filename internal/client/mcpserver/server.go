// Package mcpserver gives a coding agent a working session in a repository, over the Model Context Protocol.
//
// The code tools read the repository and need no server.
// All others go through the public API, and say so when it does not answer.
package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/codeindex"
	"github.com/synapsee/synapsee/internal/client/tools"
	"github.com/synapsee/synapsee/internal/telemetry/mask"
)

// Config says which repository is served, and for whom.
type Config struct {
	Dir     string `default:"." type:"existingdir" help:"A folder of the repository."`
	Project string `help:"Name under which the server keeps tasks, memories and rules. Default: the host and path of git's origin, else the folder's name."`
	Person  string `help:"Whose summaries and saved state these are. Default: git's user.email, else the account's name."`
	Service string `help:"Offer as tasks only the problems of this service. Default: all in the workspace."`

	Client apiclient.Options `embed:""`
}

const instructions = `Synapsee knows this repository's code and how its AI agents behave when they run.
Call session_init first, and end_session when the work is done. Use get_context before you change code.`

// callTimeout ends a call that the server leaves hanging. An analysis by a model may need minutes.
const (
	callTimeout    = 30 * time.Second
	analyseTimeout = 10 * time.Minute
)

// A session serves one connection.
type session struct {
	checkout        checkout
	index           *codeindex.Index
	masker          *mask.Masker
	api             tools.API
	project, person string
	service         string

	mu     sync.Mutex
	agents map[string]*briefed
}

// Serve answers one client until it hangs up or ctx ends.
func Serve(ctx context.Context, cfg Config, transport mcp.Transport) error {
	repository := findCheckout(ctx, cfg.Dir)
	// Claude Code keeps whole copies of the repository in that folder.
	index, err := codeindex.Open(string(repository), "/.claude/worktrees/\n"+repository.Excludes(ctx))
	if err != nil {
		return err
	}
	defer index.Close()
	masker, _ := mask.New(mask.Config{}) // only patterns can be wrong
	s := &session{
		checkout: repository, index: index, masker: masker, api: remote{cfg.Client, callTimeout},
		agents:  map[string]*briefed{},
		service: cfg.Service, project: cmp.Or(cfg.Project, repository.Project(ctx)),
		person: cmp.Or(cfg.Person, repository.Person(ctx)),
	}
	build, _ := debug.ReadBuildInfo() // every binary built from a module has it
	server := mcp.NewServer(&mcp.Implementation{Name: "synapsee", Version: build.Main.Version}, &mcp.ServerOptions{
		Instructions: instructions,
		// The SDK's default also promises log messages, and notice of changes to the tools.
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}, Prompts: &mcp.PromptCapabilities{}},
	})
	server.AddPrompt(reviewPrompt, s.reviewRuns)
	for _, tool := range slices.Concat(
		[]tools.Tool{
			s.sessionInit(), s.getContext(), s.search(), writes(s.memory()), writes(s.tasks()), writes(s.rules()),
			writes(s.endSession()),
		},
		tools.Read(s.api),
		[]tools.Tool{tools.Review(s.api), tools.SubmitReview(remote{cfg.Client, analyseTimeout})},
		[]tools.Tool{tools.Learning(s.api), tools.Suites(s.api), writes(tools.Cases(s.api)), tools.Score(s.api)},
		[]tools.Tool{tools.Analyse(remote{cfg.Client, analyseTimeout}), tools.Checks(remote{cfg.Client, analyseTimeout})},
	) {
		server.AddTool(&mcp.Tool{
			Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema,
			Annotations: &mcp.ToolAnnotations{
				ReadOnlyHint: !tool.Writes, DestructiveHint: &tool.Overwrites, OpenWorldHint: new(false),
			},
		}, handler(tool))
	}
	if err := server.Run(ctx, transport); ctx.Err() == nil {
		return err
	}
	return nil
}

func writes(tool tools.Tool) tools.Tool {
	tool.Writes, tool.Overwrites = true, true
	return tool
}

// handler gives a failure as a result, which the model sees, and not as an error of the protocol.
func handler(tool tools.Tool) mcp.ToolHandler {
	return func(ctx context.Context, request *mcp.CallToolRequest) (result *mcp.CallToolResult, _ error) {
		result = &mcp.CallToolResult{}
		defer func() {
			if cause := recover(); cause != nil {
				slog.Error("a tool panicked", "tool", tool.Name, "panic", cause, "stack", string(debug.Stack()))
				result.SetError(errors.New("the tool failed; the log of synapsee mcp has the cause"))
			}
		}()
		if text, err := tool.Call(ctx, request.Params.Arguments); err != nil {
			result.SetError(errors.New(tools.Clip(err.Error(), 2000)))
		} else {
			result.Content = []mcp.Content{&mcp.TextContent{Text: text}}
		}
		return result, nil
	}
}

// remote is the API, with a bound on waiting.
type remote struct {
	client  apiclient.Options
	timeout time.Duration
}

func (r remote) Do(ctx context.Context, method, path string, in, out any) error {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	err := r.client.Do(ctx, method, path, in, out)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("the Synapsee server is unreachable (%w). get_context and search still work. "+
			"The user can start it with `synapsee up`, or set --server", failure.Err)
	}
	return err
}

// path is that of a route about this project.
func (s *session) path(route string, pairs ...string) string {
	return tools.Path(route, append(pairs, "project", s.project, "person", s.person)...)
}
