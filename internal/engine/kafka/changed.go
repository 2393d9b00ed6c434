package kafka

import (
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Session names a session on the changed topic.
type Session struct{ Workspace, ID string }

// Changed is the record that says that the session has changed. It is all key: the stores say what the session is now.
func (s Session) Changed() *kgo.Record {
	return &kgo.Record{Topic: TopicChanged, Key: []byte(s.Workspace + "/" + s.ID), Value: []byte{}}
}

// ChangedSession reads such a record.
func ChangedSession(r *kgo.Record) (Session, bool) {
	workspace, id, _ := strings.Cut(string(r.Key), "/")
	return Session{workspace, id}, workspace != "" && id != ""
}
