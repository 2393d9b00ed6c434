package api

import (
	"context"
	"path/filepath"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/apitypes/transcript"
	"github.com/synapsee/synapsee/internal/app/heart"
	"github.com/synapsee/synapsee/internal/app/sessions"
	"github.com/synapsee/synapsee/internal/client/heartfiles"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/telemetry/source"
)

// joinHeart ties talks to the inbox, the pipeline and the data folder.
func (s *Server) joinHeart() (err error) {
	s.heart, err = heart.New(s.cfg.Heart, heart.Deps{
		Store: s.Store, Names: s.sessions.Names, Model: s.model, Provider: s.cfg.Model.Provider, Masker: s.Masker,
		Logger:  s.Log,
		Changed: s.talkChanged, Export: s.exportHeart,
	})
	return err
}

// exportHeart writes OTLP as a Collector does. The gateway would refuse the key of an asker who may only read.
func (s *Server) exportHeart(ctx context.Context, workspace string, request []byte) error {
	topic, _ := s.Sources.TopicOf(source.Default, otlp.Traces) // it is built in
	return s.Kafka.Produce(ctx, &kgo.Record{
		Topic: topic.Name, Value: request, Headers: source.Envelope{Workspace: workspace, Encoding: source.Proto}.Headers(),
	})
}

func (s *Server) talkChanged(
	ctx context.Context, workspace string, t transcript.Talk, messages []transcript.Message,
) error {
	_, err := s.sessions.SaveTalk(ctx, workspace, sessions.Talk{
		ID: t.ID, Title: t.Title, User: t.Asker, Start: t.Start, Updated: t.Updated,
	})
	if err != nil || s.cfg.TalkFolder == "" {
		return err
	}
	session, err := s.sessions.Find(ctx, workspace, t.ID)
	if err != nil {
		return err
	}
	summaries, err := s.sessions.Describe(ctx, workspace, session)
	if err == nil {
		_, err = s.talkFolder(workspace).Save(summaries[0], messages)
	}
	return err
}

func (s *Server) talkFolder(workspace string) heartfiles.TalkFolder {
	return heartfiles.TalkFolder(filepath.Join(s.cfg.TalkFolder, workspace))
}

// PruneTalkFiles follows a deletion.
func (s *Server) PruneTalkFiles(ctx context.Context, workspace string) error {
	if s.cfg.TalkFolder == "" {
		return nil
	}
	return s.talkFolder(workspace).Prune(func() (map[string]bool, error) { return s.heart.Log(workspace).IDs(ctx) })
}
