package apitypes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/proto/pb"
)

// The kinds of Notice.
const (
	NoticeUnread         = "unread"
	NoticeNoSession      = "no_session"
	NoticeLibraryVersion = "library_version"
)

// Notice says where the picture is not whole, and what to do about it.
type Notice struct {
	Kind    string        `json:"kind" enum:"unread,no_session,library_version" doc:"unread: events hold tokens, messages or tool names, and became no step."`
	Service string        `json:"service"`
	Message string        `json:"message"`
	Next    string        `json:"next" doc:"The next thing to do."`
	Events  int64         `json:"events,omitempty" doc:"How many events are unread."`
	Sample  *UnreadSample `json:"sample,omitempty" doc:"One of them. The role usage does not see it."`
}

// UnreadSample is an event that became no step.
type UnreadSample struct {
	Name       string            `json:"name"`
	Scope      string            `json:"scope"`
	SessionID  string            `json:"session_id,omitempty"`
	TraceID    string            `json:"trace_id,omitempty"`
	SpanID     string            `json:"span_id,omitempty" doc:"The span's own id, or that of the span in which a log record was written."`
	Attributes map[string]string `json:"attributes" doc:"A few of those that were not read, cut short."`
}

// NoticesOf gives those of a session's summary, with no sample. Any that is about unread events comes first.
func NoticesOf(s *resolve.Summary) []Notice {
	notices := []Notice{}
	if s.Unread.Events > 0 {
		notices = append(notices, unreadNotice(s.Unread))
	}
	if s.Placeholder {
		notices = append(notices, Notice{
			Kind:    NoticeNoSession,
			Message: "No event names a session, so each trace is shown as a session of its own.",
			Next: "To see the turns of a conversation together, set the attribute session.id on a span around each " +
				"turn.",
		})
	}
	if s.LibraryVersion != "" && s.Build == "" {
		notices = append(notices, Notice{
			Kind: NoticeLibraryVersion,
			Message: "The framework has put its own version in service.version, so the build of the application is " +
				"not known.",
			Next: "To compare builds, add vcs.ref.head.revision=BUILD to OTEL_RESOURCE_ATTRIBUTES.",
		})
	}
	for i := range notices {
		notices[i].Service = s.Service
	}
	return notices
}

func unreadNotice(unread resolve.Unread) Notice {
	var held []string
	for _, sort := range []struct {
		bit   pb.Unread
		words string
	}{{pb.Unread_TOKENS, "token counts"}, {pb.Unread_MESSAGES, "messages"}, {pb.Unread_TOOLS, "tool names"}} {
		if unread.Holds&uint32(sort.bit) != 0 {
			held = append(held, sort.words)
		}
	}
	subject := fmt.Sprintf("%d events hold", unread.Events)
	if unread.Events == 1 {
		subject = "1 event holds"
	}
	what := strings.Replace(strings.Join(held, " or "), " or ", ", ", max(0, len(held)-2))
	return Notice{
		Kind: NoticeUnread, Events: unread.Events,
		Message: subject + " " + what + " but became no step, so calls, cost or text may be missing.",
		Next: "Send them with the attributes of the GenAI conventions, such as gen_ai.operation.name. To mend what " +
			"is stored too, add a parser (docs/parsers.md) and run synapsee replay.",
	}
}

// WithoutSamples leaves out all that quotes telemetry.
func WithoutSamples(notices []Notice) []Notice {
	notices = slices.Clone(notices)
	for i := range notices {
		notices[i].Sample = nil
	}
	return notices
}
