package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/testkit/llmtest"
)

func TestTheAuditIsScored(t *testing.T) {
	var packed bytes.Buffer
	lines := gzip.NewWriter(&packed)
	// The first three failed. Each reply is what the scripted model is to answer about it.
	for i, reply := range []string{"0.9", "0.4", "nonsense", "0.6", "0.1"} {
		fmt.Fprintf(lines, `{"id":"%d","passed":%t,"messages":[{"role":"user","content":"Hello."},
			{"role":"assistant","content":"@%s@"}]}`, i, i > 2, reply)
	}
	lines.Close()
	data := t.TempDir()
	if err := os.Mkdir(filepath.Join(data, "outcomes"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(data, "outcomes", "shop.jsonl.gz"), packed.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	model := llmtest.New(t, func(r llm.Request) llmtest.Answer {
		probability := strings.Split(r.Messages[0].Text, "@")[1]
		return llmtest.Answer{Text: `{"findings":[],"probability_of_failure":` + probability + "}"}
	})
	o := options{Data: data, Part: "all", Review: reviewOptions{Model: model.Config("openai"), ReviewRuns: 3}}
	var table strings.Builder
	err := o.scoreReview(&table)
	if err != nil || !strings.Contains(table.String(), "shop\t4/5 (80%)\t0.75\t1/2 (50%)\t1/2 (50%)\t-\t") {
		t.Error(table.String(), err)
	}
}
