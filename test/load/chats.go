package load

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/synapsee/synapsee/internal/telemetry/chat"
)

// readChats reads a gzipped file in the format of `synapsee import chat`.
func readChats(path string) (runs []chat.Run, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	lines, err := gzip.NewReader(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for decoder := json.NewDecoder(lines); decoder.More(); {
		var run struct {
			Model    string
			Messages []chat.Message
		}
		if err := decoder.Decode(&run); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		runs = append(runs, chat.Run{Model: run.Model, Messages: run.Messages})
	}
	return runs, nil
}

// inventChat has the shape of a coding agent's runs: some 35 commands, with a median of 400 bytes
// for each reply and each result, and a mean of 1,000.
func inventChat(random *rand.Rand) chat.Run {
	size := func(median float64) int { return int(median * math.Exp(1.35*random.NormFloat64())) }
	run := chat.Run{Model: "gpt-4.1", Messages: []chat.Message{
		{Role: "system", Content: lines(rand.New(rand.NewPCG(1, 2)), 600)},
		{Role: "user", Content: lines(random, 6000)},
	}}
	for i := range int(35 * math.Exp(0.45*random.NormFloat64())) {
		arguments, _ := json.Marshal(map[string]string{"command": lines(random, size(150))}) // text always encodes
		call := chat.ToolCall{
			ID: fmt.Sprint("call_", i), Function: chat.FunctionCall{Name: "bash", Arguments: string(arguments)},
		}
		run.Messages = append(run.Messages,
			chat.Message{Role: "assistant", Content: lines(random, size(200)), ToolCalls: []chat.ToolCall{call}},
			chat.Message{Role: "tool", ToolCallID: call.ID, Content: lines(random, min(size(400), 4000))})
	}
	run.Messages = append(run.Messages, chat.Message{Role: "assistant", Content: lines(random, size(400))})
	return run
}

// lines gives about so many bytes of text, with the line breaks, quotes and paths that a shell prints.
func lines(random *rand.Rand, size int) string {
	var b strings.Builder
	for b.Len() <= size {
		b.WriteString(prose(random, "A line of about this length.\n"))
		if random.IntN(4) == 0 {
			fmt.Fprintf(&b, "    %s(%q) # ./%s/%s.py:%d\n",
				rareWord(random), word(random), rareWord(random), word(random), random.IntN(900))
		}
	}
	return b.String()
}
