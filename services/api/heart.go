package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/app/heart"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/client/apiclient"
)

// heartRoutes all need the role read, since a talk holds payloads. No tool needs more, so a talk shows nothing that its
// reader may not see.
func (s *Server) heartRoutes() {
	sized := func(o huma.Operation, bytes int64) huma.Operation {
		o.MaxBodyBytes = bytes
		return o
	}
	route(s, access.Read, op("GET /heart", "getHeart", "Get Heart's model and skills"), s.getHeart)
	route(s, access.Read, op("GET /talks", "listTalks", "List the talks with Heart, newest first"), s.listTalks)
	route(s, access.Read, op("GET /talks/{id}", "getTalk", "Get a talk with its messages"), s.getTalk)
	route(s, access.Read, sized(op("POST /talks", "ask", "Ask Heart, in a new talk or an earlier one"),
		8*transcript.MaxAttached), s.ask)
	route(s, access.Read, op("POST /talks/{id}/pause", "pauseTalk", "Stop the answer under way"), s.pauseTalk)
	route(s, access.Read, op("POST /talks/{id}/resume", "resumeTalk", "Go on with an unfinished answer"), s.resumeTalk)
	route(s, access.Read, sized(op("PUT /talks/{id}", "restoreTalk",
		"Make a talk of saved messages, unless it is here with them all"), 3*heart.MaxTalkBytes), s.restoreTalk)

	follow := op("GET /talks/{id}/events", "followTalk",
		"Stream a talk's messages and its answer as server-sent events, until no answer is under way")
	follow.Responses = map[string]*huma.Response{"200": {Description: "Each event's data is one of these.",
		Content: map[string]*huma.MediaType{
			"text/event-stream": {
				Schema: s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[transcript.TalkEvent](), true, ""),
			},
		}}}
	rawRoute(s, access.Read, follow, s.followTalk)
}

// asker gives Heart the API under a request's credentials, which every call presents anew.
func (s *Server) asker(caller access.Caller, from Exchange) heart.Asker {
	return heart.Asker{Caller: caller, API: apiclient.InProcess(s.mux, from.r)}
}

// HeartInfo is what a client needs before it asks.
type HeartInfo struct {
	Workspace string             `json:"workspace"`
	Model     string             `json:"model" doc:"Empty if none is set up."`
	Skills    []transcript.Skill `json:"skills"`
}

func (s *Server) getHeart(_ context.Context, caller access.Caller, _ *struct{}) (info HeartInfo, err error) {
	info.Workspace = caller.Workspace
	if s.heart.Model != nil {
		info.Model = s.heart.Model.Name()
	}
	info.Skills, err = s.heart.Skills()
	return info, err
}

// TalkPath names a talk.
type TalkPath struct {
	ID string `path:"id" maxLength:"200" doc:"The talk's id or readable name."`
}

func (s *Server) listTalks(
	ctx context.Context, caller access.Caller, in *page.Request,
) (page.List[transcript.Talk], error) {
	return s.heart.Log(caller.Workspace).List(ctx, *in)
}

func (s *Server) getTalk(ctx context.Context, caller access.Caller, in *TalkPath) (transcript.Transcript, error) {
	return s.heart.Log(caller.Workspace).Read(ctx, in.ID, 0)
}

type askInput struct {
	Exchange
	Body transcript.Question
}

func (s *Server) ask(ctx context.Context, caller access.Caller, in *askInput) (transcript.Talk, error) {
	return s.heart.Ask(ctx, s.asker(caller, in.Exchange), in.Body)
}

func (s *Server) pauseTalk(ctx context.Context, caller access.Caller, in *TalkPath) (transcript.Talk, error) {
	return s.heart.Pause(ctx, caller, in.ID)
}

type resumeInput struct {
	Exchange
	TalkPath
}

func (s *Server) resumeTalk(ctx context.Context, caller access.Caller, in *resumeInput) (transcript.Talk, error) {
	return s.heart.Resume(ctx, s.asker(caller, in.Exchange), in.ID)
}

type restoreInput struct {
	ID   string `path:"id" maxLength:"200" doc:"The id that it was saved with. If that is taken by other messages, or was deleted, the answer has a new one."`
	Body struct {
		Messages []transcript.Message `json:"messages" maxItems:"50000"`
	}
}

func (s *Server) restoreTalk(ctx context.Context, caller access.Caller, in *restoreInput) (transcript.Talk, error) {
	return s.heart.Restore(ctx, caller, in.ID, in.Body.Messages)
}

type followInput struct {
	TalkPath
	After int `query:"after" minimum:"0" doc:"How many messages the caller has already."`
}

func (s *Server) followTalk(ctx context.Context, caller access.Caller, in *followInput) (*huma.StreamResponse, error) {
	found, err := s.heart.Log(caller.Workspace).Find(ctx, in.ID)
	return &huma.StreamResponse{Body: func(stream huma.Context) {
		_, w := humago.Unwrap(stream)
		stream.SetHeader("Content-Type", "text/event-stream")
		stream.SetHeader("X-Accel-Buffering", "no")
		stream.SetStatus(http.StatusOK)
		flush := http.NewResponseController(w).Flush
		_ = flush() // a client that is gone shows below
		// A stream that ends without its last event tells the client to connect again.
		_ = s.heart.Follow(ctx, caller.Workspace, found.ID, min(in.After, found.Length),
			func(event transcript.TalkEvent) error {
				data, _ := json.Marshal(event) // it is plain data
				if _, err := fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event.Type, data); err != nil {
					return err
				}
				return flush()
			})
	}}, err
}
