package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/heartfiles"
	"github.com/synapsee/synapsee/internal/client/tools"
)

// AskConfig holds the command's arguments and flags.
type AskConfig struct {
	Question  []string          `arg:"" optional:"" help:"The question; /NAME at its start invokes a skill. Without one, questions are read from standard input."`
	Resume    string            `placeholder:"NAME" help:"Go on with a talk: its name, or the path of its file."`
	Attach    []string          `sep:"none" placeholder:"FILE" help:"A text file to send with the question. Repeatable."`
	ConfigDir string            `placeholder:"DIR" help:"Holds talks/ and your own skills/. Default: synapsee in the system's config folder."`
	Client    apiclient.Options `embed:""`
}

// Terminal is where a talk takes place. Answers go to Out, and all else to Notes.
type Terminal struct {
	In          io.Reader
	Interactive bool
	Out, Notes  io.Writer
}

// asker is a talk with Heart in a terminal. It keeps a file of the talk, from which it can go on with any server.
type asker struct {
	AskConfig
	Terminal
	workspace string
	talk      transcript.Transcript
}

// Ask asks and prints the answers. serverTalks is where a stack on this machine keeps its files of talks.
func Ask(ctx context.Context, cfg AskConfig, serverTalks string, terminal Terminal) error {
	if cfg.ConfigDir == "" {
		dir, err := os.UserConfigDir()
		if err != nil {
			return fmt.Errorf("%w: set --config-dir", err)
		}
		cfg.ConfigDir = filepath.Join(dir, "synapsee")
	}
	a := &asker{AskConfig: cfg, Terminal: terminal}
	files, err := readFiles(cfg.Attach)
	if err != nil {
		return err
	}
	question := strings.Join(cfg.Question, " ")
	if question == "" && !a.Interactive {
		piped, err := io.ReadAll(io.LimitReader(a.In, transcript.MaxAttached))
		question = strings.TrimSpace(string(piped))
		if err != nil {
			return err
		}
	}
	if err := a.connect(ctx, serverTalks); err != nil {
		return err
	}
	defer func() {
		if a.talk.Name != "" {
			fmt.Fprintf(a.Notes, "To go on: synapsee ask --resume %s\n", a.talk.Name)
		}
	}()
	switch {
	case question != "":
		return a.ask(ctx, question, files)
	case transcript.Unanswered(a.talk.Messages):
		err = a.answer(ctx, "/talks/"+a.talk.ID+"/resume", nil)
	case a.talk.ID != "":
		a.show().replay(a.talk.Messages)
		err = a.save(ctx)
	case !a.Interactive:
		err = errors.New("give a question, as in: synapsee ask \"why did the last run fail?\"")
	}
	if err != nil || !a.Interactive {
		return err
	}
	return a.converse(ctx, files)
}

func (a *asker) connect(ctx context.Context, serverTalks string) error {
	info, err := tools.Get[struct{ Model, Workspace string }](ctx, a.Client, tools.Path("/heart"))
	if err != nil {
		return err
	}
	if info.Model == "" {
		return transcript.ErrNoModel
	}
	a.workspace = info.Workspace
	if a.Resume == "" {
		return nil
	}
	if err := workspace.Validate(a.workspace); err != nil {
		return err
	}
	id := a.Resume
	path := heartfiles.NewestTalk(a.Resume, a.folder(), heartfiles.TalkFolder(filepath.Join(serverTalks, a.workspace)))
	if filepath.Ext(a.Resume) == ".jsonl" {
		path = a.Resume
	}
	if path != "" {
		id, err = a.restore(ctx, path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	a.talk, err = tools.Get[transcript.Transcript](ctx, a.Client, tools.Path("/talks/"+apiclient.Segment(id)))
	return err
}

// restore makes sure that the server has all of a file's messages, and gives their talk's id there.
func (a *asker) restore(ctx context.Context, path string) (id string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	defer file.Close()
	header, messages, err := transcript.Read(file)
	if err != nil {
		return "", err
	}
	if !transcript.IsTalkID(header.ID) {
		return "", errors.New("this is an observed session, and no talk with Heart: to ask about the file, --attach it")
	}
	var restored transcript.Talk
	err = a.Client.Do(ctx, http.MethodPut, tools.Path("/talks/"+header.ID),
		map[string]any{"messages": messages}, &restored)
	return restored.ID, err
}

func (a *asker) folder() heartfiles.TalkFolder {
	return heartfiles.TalkFolder(filepath.Join(a.ConfigDir, "talks"))
}

func (a *asker) save(ctx context.Context) error {
	summary, err := tools.Get[apitypes.Session](ctx, a.Client, tools.Path("/sessions/"+a.talk.ID))
	if err != nil { // the messages matter more than the figures
		summary = apitypes.Session{
			ID: a.talk.ID, Name: a.talk.Name, Kind: apitypes.KindTalk, Title: a.talk.Title, Start: a.talk.Start,
		}
	}
	if _, err := a.folder().Save(summary, a.talk.Messages); err != nil {
		return fmt.Errorf("save the talk: %w", err)
	}
	return nil
}

// converse takes a question from each line.
func (a *asker) converse(ctx context.Context, files []transcript.File) error {
	lines := make(chan string)
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(a.In); scanner.Scan(); {
			lines <- scanner.Text()
		}
	}()
	for {
		fmt.Fprint(a.Notes, "\n> ")
		select {
		case <-ctx.Done():
			return nil
		case line, more := <-lines:
			if !more {
				return nil
			}
			if strings.TrimSpace(line) == "" {
				continue
			}
			if err := a.ask(ctx, line, files); ctx.Err() != nil {
				return err
			} else if err != nil {
				fmt.Fprintln(a.Notes, err)
			}
			files = nil
		}
	}
}

func (a *asker) ask(ctx context.Context, text string, files []transcript.File) error {
	question := transcript.Question{Talk: a.talk.ID, Text: text, Files: files}
	if name := heartfiles.Invoked(text); name != "" {
		own, err := heartfiles.SkillsIn(filepath.Join(a.ConfigDir, "skills"))
		if err != nil {
			return err
		}
		question.Instructions = own[name].Instructions
	}
	return a.answer(ctx, "/talks", question)
}

func readFiles(paths []string) (files []transcript.File, err error) {
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(io.LimitReader(file, 2*transcript.MaxAttached+4)) // UTF-16 takes twice the bytes
		if err := cmp.Or(err, file.Close()); err != nil {
			return nil, err
		}
		text, err := heartfiles.TextOf(path, content)
		if len(content) > 2*transcript.MaxAttached+2 || len(text) > transcript.MaxAttached {
			return nil, fmt.Errorf("%s has more than %d MiB", path, transcript.MaxAttached>>20)
		} else if err != nil {
			return nil, err
		}
		files = append(files, transcript.File{Name: filepath.Base(path), Text: text})
	}
	return files, nil
}
