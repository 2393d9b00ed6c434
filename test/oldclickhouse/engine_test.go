//go:build heavy && linux

// Package oldclickhouse runs Synapsee on the oldest ClickHouse that it takes, and on one that it must refuse.
//
// The makers' packages of these versions hold the whole engine but cannot listen on a port. So engine.py runs the
// statements, and this file gives its answers the framing that a server's have.
package oldclickhouse

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/iotest"
	"time"

	"github.com/ClickHouse/ch-go/proto"
	"github.com/ClickHouse/clickhouse-go/v2/lib/column"

	"github.com/synapsee/synapsee/internal/engine/install"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/stack"
)

func TestMain(m *testing.M) { stack.Main(m) }

// startClickHouse gives the URL of a database, on a version of the PyPI package chdb-core.
func startClickHouse(t *testing.T, version string) string {
	cache := install.Cache{Dir: filepath.Join(must.Get(os.UserCacheDir()), "synapsee"), Progress: os.Stderr}
	fetch := func(dir string) error {
		pip := exec.CommandContext(t.Context(), "python3", "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile",
			"--only-binary=:all:", "--target", dir, "chdb-core=="+version)
		pip.Stderr = os.Stderr
		return pip.Run()
	}
	dir := must.Get(cache.Ensure(t.Context(), "chdb-core-"+version, []string{"chdb"}, "ClickHouse "+version, fetch))

	engine := exec.CommandContext(t.Context(), "python3", "engine.py", filepath.Join(dir, "chdb"), t.TempDir())
	engine.Env, engine.Stderr = append(os.Environ(), "TZ=UTC"), os.Stderr
	output := must.Get(engine.StdoutPipe())
	var port int
	if err := engine.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = engine.Wait() }) // it is killed
	if _, err := fmt.Fscan(output, &port); err != nil {
		t.Fatal(err)
	}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, answer, err := forward(fmt.Sprintf("http://127.0.0.1:%d/?%s", port, r.URL.RawQuery), r.Body)
		if err != nil {
			status, answer = http.StatusBadGateway, []byte(err.Error())
		}
		w.WriteHeader(status)
		_, _ = w.Write(answer) // the caller may have left
	}))
	t.Cleanup(front.Close)
	return front.URL + "/synapsee"
}

func forward(url string, body io.Reader) (status int, answer []byte, err error) {
	request, err := io.ReadAll(body)
	if err != nil {
		return 0, nil, err
	}
	response, err := http.Post(url, "", bytes.NewReader(request))
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	if err == nil && response.StatusCode == http.StatusOK {
		answer, err = reframe(answer)
	}
	return response.StatusCode, answer, err
}

// reframe adds to the Native format what client_protocol_version asks for: a header for each block, and a flag for
// each column.
func reframe(native []byte) ([]byte, error) {
	rest := bytes.NewReader(native)
	reader := proto.NewReader(iotest.OneByteReader(rest)) // which so never reads ahead
	var out proto.Buffer
	copied := 0
	copyWhatWasRead := func() {
		out.PutRaw(native[copied : len(native)-rest.Len()])
		copied = len(native) - rest.Len()
	}
	for rest.Len() > 0 {
		proto.BlockInfo{BucketNum: -1}.Encode(&out)
		columns, columnsErr := reader.Int()
		rows, rowsErr := reader.Int()
		if err := errors.Join(columnsErr, rowsErr); err != nil {
			return nil, err
		}
		for range columns {
			name, nameErr := reader.Str()
			kind, kindErr := reader.Str()
			copyWhatWasRead()
			out.PutBool(false)
			if err := errors.Join(nameErr, kindErr, skipColumn(reader, name, kind, rows)); err != nil {
				return nil, err
			}
		}
		copyWhatWasRead()
	}
	return out.Buf, nil
}

func skipColumn(reader *proto.Reader, name, kind string, rows int) error {
	values, err := column.Type(kind).Column(name, &column.ServerContext{Timezone: time.UTC})
	if err != nil || rows == 0 {
		return err
	}
	if prefixed, is := values.(column.CustomSerialization); is {
		if err := prefixed.ReadStatePrefix(reader); err != nil {
			return err
		}
	}
	return values.Decode(reader, rows)
}
