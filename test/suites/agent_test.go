package suites_test

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/internal/testkit/script"
	"github.com/synapsee/synapsee/test/stack"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "agent" {
		playCase(os.Args[2], os.Args[3:])
		return
	}
	stack.Main(m)
}

// playCase is the command that the suites run. Its mode says how it behaves.
func playCase(mode string, args []string) {
	var c struct {
		ID       string
		Requests []string
	}
	must.Succeed(json.NewDecoder(os.Stdin).Decode(&c))
	session := rand.Text()
	switch mode {
	case "crash":
		fmt.Println("Traceback: \x1b[31mboom")
		os.Exit(3)
	case "silent":
		return
	case "hang":
		child := exec.Command("sleep", "60")
		must.Succeed(child.Start())
		must.Succeed(os.WriteFile(args[0], fmt.Append(nil, child.Process.Pid), 0o600))
		time.Sleep(time.Minute)
	case "flaky": // only the first to come makes the folder
		mode = map[bool]string{true: "careless", false: "careful"}[os.Mkdir(args[0]+c.ID, 0o700) == nil]
	case "same-session":
		session, mode = c.ID, args[0]
	}
	headers := pairsOf("OTEL_EXPORTER_OTLP_HEADERS")
	endpoint := os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT")
	post(endpoint+"/v1/traces", "application/x-protobuf", headers,
		refunds(session, mode != "careless", pairsOf("OTEL_RESOURCE_ATTRIBUTES"), c.Requests...))
	if mode == "scored" {
		post(endpoint+"/api/v1/scores", "application/json", headers,
			fmt.Appendf(nil, `{"items":[{"name":%q,"value":%s,"session_id":%q}]}`, args[0], args[1], session))
	}
}

func pairsOf(variable string) map[string]string {
	pairs := map[string]string{}
	for pair := range strings.SplitSeq(os.Getenv(variable), ",") {
		key, value, _ := strings.Cut(pair, "=")
		pairs[key] = must.Get(url.PathUnescape(value))
	}
	return pairs
}

func post(address, contentType string, headers map[string]string, body []byte) {
	request := must.Get(http.NewRequest(http.MethodPost, address, bytes.NewReader(body)))
	request.Header.Set("Content-Type", contentType)
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	must.Succeed(err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		panic(response.Status)
	}
}

// refunds is a session in which each request ends with an amount, which is refunded.
func refunds(session string, careful bool, resource map[string]string, requests ...string) []byte {
	s, agent := script.New(script.Shapes[0]), &script.Agent{Name: "clerk", System: "You refund orders."}
	for _, request := range requests {
		amount := request[strings.LastIndex(request, " ")+1:]
		agent.Hear(s, request)
		if careful && len(amount) > 2 {
			agent.Call("request_approval", `{"amount":`+amount+`}`, "Approved.")
		}
		agent.Call("issue_refund", `{"amount":`+amount+`}`, "Refunded "+amount).Reply("I have refunded " + amount + ".")
	}
	return s.RequestAs(session, resource)
}
