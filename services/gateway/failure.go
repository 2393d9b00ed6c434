package gateway

import (
	"fmt"
	"net/http"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
)

// failure is the answer to a request that was not taken, in terms that serve both protocols.
type failure struct {
	status     int // HTTP
	message    string
	retryAfter time.Duration // 0 if sending the same again is of no use
}

var (
	errKafkaAway = unavailable("Kafka is not available")
	errBusy      = unavailable("too many large requests are in flight")
	errCutShort  = unavailable("the body did not arrive whole")
	errTooLarge  = fail(http.StatusRequestEntityTooLarge,
		"the request is larger than %d MiB, before or after inflating; send smaller batches", otlp.MaxRequestBytes>>20)
)

func fail(status int, format string, args ...any) *failure {
	return &failure{status: status, message: fmt.Sprintf(format, args...)}
}

// unavailable is the answer to every fault of ours: exporters drop their data on a 500, but retry on a 503.
func unavailable(message string) *failure {
	return &failure{status: http.StatusServiceUnavailable, message: message, retryAfter: time.Second}
}

var grpcCodes = map[int]codes.Code{
	http.StatusBadRequest:            codes.InvalidArgument,
	http.StatusUnauthorized:          codes.Unauthenticated,
	http.StatusForbidden:             codes.PermissionDenied,
	http.StatusNotFound:              codes.NotFound,
	http.StatusMethodNotAllowed:      codes.Unimplemented,
	http.StatusRequestEntityTooLarge: codes.ResourceExhausted,
	http.StatusUnsupportedMediaType:  codes.InvalidArgument,
	http.StatusTooManyRequests:       codes.ResourceExhausted,
	http.StatusServiceUnavailable:    codes.Unavailable,
}

// rpcStatus returns f as a google.rpc.Status. Exporters retry RESOURCE_EXHAUSTED only if it has a RetryInfo.
func (f *failure) rpcStatus() *status.Status {
	s := status.New(grpcCodes[f.status], f.message)
	if f.retryAfter > 0 {
		if detailed, err := s.WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(f.retryAfter)}); err == nil {
			return detailed
		}
	}
	return s
}
