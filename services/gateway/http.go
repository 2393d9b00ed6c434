package gateway

import (
	"cmp"
	"encoding/json"
	"io"
	"math"
	"mime"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/telemetry/source"
)

const (
	typeProto = "application/x-protobuf"
	typeJSON  = "application/json"
)

var rejectedField = [...]string{
	otlp.Traces: "rejectedSpans", otlp.Logs: "rejectedLogRecords", otlp.Metrics: "rejectedDataPoints",
}

// Handler serves OTLP at /v1/<signal> and /<source>/v1/<signal>, and Langfuse's score calls.
// It refuses what an exporter has sent to another path, and passes all else to next.
func (g *Gateway) Handler(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, signal, isOTLP := parsePath(r.URL.Path)
		switch cleaned := path.Clean(r.URL.Path); {
		case isOTLP:
			g.serveExport(w, r, request{source: name, signal: signal})
		case cleaned == langfuseProjects && r.Method == http.MethodGet:
			g.serveProjects(w, r)
		case cleaned == langfuseScoresPath || cleaned == langfuseIngestionPath:
			g.serveLangfuseScores(w, r, cleaned == langfuseIngestionPath)
		case isMisdirected(r):
			signal, f := wrongPath(r)
			g.serveExport(w, r, request{signal: signal, wrongPath: f})
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func parsePath(urlPath string) (name string, signal otlp.Signal, ok bool) {
	// An endpoint that was set with a trailing slash gives a double one.
	prefix, last, found := strings.Cut(path.Clean(urlPath), "/v1/")
	name = cmp.Or(strings.TrimPrefix(prefix, "/"), source.Default)
	if prefix == langfusePrefix {
		name = source.Langfuse
	}
	ok = found && name != source.Reserved && !strings.Contains(name, "/") && signal.UnmarshalText([]byte(last)) == nil
	return name, signal, ok
}

func notOTLP(w http.ResponseWriter, r *http.Request) {
	writeFailure(w, mediaType(r),
		fail(http.StatusNotFound, "OTLP is served at /v1/traces, /v1/logs and /v1/metrics, each also under /<source>"))
}

func (g *Gateway) serveExport(w http.ResponseWriter, r *http.Request, in request) {
	media := mediaType(r)
	if r.Method != http.MethodPost && in.wrongPath == nil {
		w.Header().Set("Allow", http.MethodPost)
		writeFailure(w, media, fail(http.StatusMethodNotAllowed, "OTLP is sent with POST"))
		return
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(receiveTimeout)) // a writer in a test has none
	in.protocol, in.userAgent, in.address = "http", r.UserAgent(), r.RemoteAddr
	in.authorization, in.workspaceHeader = r.Header.Get("Authorization"), r.Header.Get(workspace.Header)
	in.read = func(memory *lease) ([]byte, *failure) { return readProto(r, media, in.signal, memory) }
	report, f := g.export(r.Context(), in)
	if f != nil {
		// Many clients read no answer until they have sent everything, and would see a reset in its place.
		if r.Header.Get("Expect") == "" && r.ContentLength <= 2*otlp.MaxRequestBytes {
			_, _ = io.CopyN(io.Discard, r.Body, 2*otlp.MaxRequestBytes)
		}
		writeFailure(w, media, f)
		return
	}
	response := protoResponse(report)
	if media == typeJSON {
		response = jsonResponse(in.signal, report)
	}
	w.Header().Set("Content-Type", media)
	_, _ = w.Write(response)
}

// mediaType returns typeProto, typeJSON or, for any other type, "".
func mediaType(r *http.Request) string {
	switch media, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); media {
	case typeProto, "application/protobuf":
		return typeProto
	case typeJSON:
		return typeJSON
	}
	return ""
}

func jsonResponse(signal otlp.Signal, report otlp.Report) []byte {
	if report.Refused == 0 {
		return []byte("{}")
	}
	response, _ := json.Marshal(map[string]map[string]string{ // maps of strings cannot fail
		"partialSuccess": {rejectedField[signal]: strconv.Itoa(report.Refused), "errorMessage": report.Reason},
	})
	return response
}

// writeFailure answers with a google.rpc.Status in the request's type, or in JSON, for people, if it has neither.
func writeFailure(w http.ResponseWriter, media string, f *failure) {
	marshal := protojson.Marshal
	if media == typeProto {
		marshal = proto.Marshal
	}
	body, _ := marshal(f.rpcStatus().Proto()) // the status code still says what matters
	w.Header().Set("Content-Type", cmp.Or(media, typeJSON))
	if f.retryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(f.retryAfter.Seconds()))))
	}
	if f.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.WriteHeader(f.status)
	_, _ = w.Write(body)
}
