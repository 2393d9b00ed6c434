package cli

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/tools"
)

// reconnects is how often in a row a broken stream is opened again, a second apart.
const reconnects = 3

// answer posts to a route that starts an answer, and follows that to its end. The end of ctx pauses it.
func (a *asker) answer(ctx context.Context, route string, body any) error {
	if err := a.Client.Do(ctx, http.MethodPost, tools.Path(route), body, &a.talk.Talk); err != nil {
		return err
	}
	show := a.show()
	defer show.endLine()
	for failures := 0; ; failures++ {
		heard, err := a.follow(ctx, show)
		if ctx.Err() != nil {
			return a.pause(ctx)
		}
		if err == nil {
			break
		}
		if heard {
			failures = 0
		}
		_, refused := errors.AsType[*apiclient.Problem](err)
		if refused || !errors.Is(err, errBroken) || failures == reconnects {
			return err
		}
		time.Sleep(time.Second)
	}
	switch a.talk.State {
	case transcript.TalkIdle:
		if !slices.ContainsFunc(a.talk.Messages, transcript.IsLookup) {
			fmt.Fprintln(a.Notes, "Heart has looked nothing up in this talk, so no run backs what it says.")
		}
		return nil
	case transcript.TalkFailed:
		return errors.New("the answer failed: " + printable(a.talk.Reason))
	}
	return fmt.Errorf("the answer was %s", a.talk.State)
}

var errBroken = errors.New("the connection broke before the answer ended")

func (a *asker) follow(ctx context.Context, show *display) (heard bool, err error) {
	stream, err := a.Client.Open(ctx, http.MethodGet,
		tools.Path("/talks/"+a.talk.ID+"/events", "after", strconv.Itoa(len(a.talk.Messages))), nil)
	if err != nil {
		return false, fmt.Errorf("%w: %w", errBroken, err)
	}
	defer stream.Close()
	a.talk.Draft = transcript.Draft{}
	for lines := bufio.NewReader(stream); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return heard, errBroken
		}
		data, isData := bytes.CutPrefix(line, []byte("data: "))
		if !isData {
			continue
		}
		var event transcript.TalkEvent
		if err := json.Unmarshal(data, &event); err != nil {
			return heard, err
		}
		heard = true
		switch {
		case event.Talk != nil:
			a.talk.Talk = *event.Talk
			return heard, nil
		case event.Message != nil:
			a.talk.Messages, a.talk.Draft = append(a.talk.Messages, *event.Message), transcript.Draft{}
			show.message(*event.Message)
			if err := a.save(ctx); err != nil {
				return heard, err
			}
		default:
			if event.Anew {
				a.talk.Draft.Text = ""
			}
			a.talk.Draft.Text += event.Text
			show.draft(a.talk.Draft.Text)
		}
	}
}

func (a *asker) pause(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if err := a.Client.Do(ctx, http.MethodPost, tools.Path("/talks/"+a.talk.ID+"/pause"), nil, nil); err != nil {
		return err
	}
	return errors.New("the answer is paused")
}
