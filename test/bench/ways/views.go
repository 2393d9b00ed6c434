package ways

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"
)

var views = &Script{
	Name: "dashboard views", open: openBrowser,
	Ways: []*Way{
		way("/", "/"),
		way("/network", "/network"),
		way("/sessions", "/sessions"),
		way("/sessions/:id", "/sessions/{session}", byID),
		way("/traces/:id", "/traces/{trace}", byID),
		way("/records/:id", "/records/{record}", byID),
		way("/search", "/search?q={rare_word}"),
		way("/heart", "/heart"),
		way("/heart/:id", "/heart/{old_talk}", byID),
		way("/cypher", "/cypher"),
		way("/sql", "/sql"),
		way("/problems", "/problems"),
		way("/problems/:id", "/problems/{problem}"),
		way("/checks", "/checks"),
		way("/checks/:id", "/checks/_new?template=slow-tool"),
		way("/compare", "/compare?before={record}&after={session}", byID),
		way("/trends", "/trends"),
		way("/learning", "/learning"),
		way("/suites", "/suites"),
		way("/suites/:id", "/suites/kept"),
		way("/scores", "/scores"),
		way("/agents", "/agents"),
		way("/tools", "/tools"),
		way("/usage", "/usage"),
		way("/pipeline", "/pipeline"),
		way("/setup", "/setup"),
		way("/alerts", "/alerts"),
		way("/settings", "/settings"),
	},
}

// browser is Chromium behind test/browser/open-views.mjs, which takes an address on each line and answers with its milliseconds.
type browser struct {
	Server
	process *exec.Cmd
	asks    io.WriteCloser
	answers *bufio.Scanner
}

func openBrowser(ctx context.Context, s Server) (caller, error) {
	chromium, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		return nil, err
	}
	b := &browser{Server: s, process: exec.CommandContext(ctx, "node", "open-views.mjs")}
	b.process.Dir, b.process.Stderr = filepath.Join(s.Source, "test", "browser"), os.Stderr
	b.process.Env = append(os.Environ(), "SYNAPSEE_URL="+s.URL, "SYNAPSEE_KEY="+s.Key, "CHROMIUM="+chromium)
	asks, err1 := b.process.StdinPipe()
	answers, err2 := b.process.StdoutPipe()
	b.asks, b.answers = asks, bufio.NewScanner(answers)
	return b, errors.Join(err1, err2, b.process.Start())
}

func (b *browser) close() error { return errors.Join(b.asks.Close(), b.process.Wait()) }

var pagePath = regexp.MustCompile(`path: "(/[^"]*)"`)

func (b *browser) offered(context.Context) (paths []string, err error) {
	pages, err := os.ReadFile(filepath.Join(b.Source, "web", "src", "app", "pages.ts"))
	for _, match := range pagePath.FindAllSubmatch(pages, -1) {
		paths = append(paths, string(match[1]))
	}
	return paths, err
}

func (b *browser) call(_ context.Context, w *Way, values Subject) ([]byte, time.Duration, error) {
	if _, err := fmt.Fprintln(b.asks, values.fill(w.Call, url.QueryEscape)); err != nil {
		return nil, 0, err
	}
	if !b.answers.Scan() {
		return nil, 0, errors.New("the browser gave up")
	}
	ms, err := strconv.ParseFloat(b.answers.Text(), 64)
	return nil, time.Duration(ms * float64(time.Millisecond)), err
}
