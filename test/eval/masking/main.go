// Command masking counts what the built-in rules mask in agent runs that hold no real credentials.
//
//	go run ./test/eval/masking [-show] FILE.jsonl.gz...
//
// Each line of a file is a run, with its messages in OpenAI's chat format. Each message is masked as JSON.
package main

import (
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/synapsee/synapsee/internal/telemetry/mask"
)

var show = flag.Bool("show", false, "print each distinct masked value")

func main() {
	flag.Parse()
	for _, path := range flag.Args() {
		if err := measure(path); err != nil {
			log.Fatalf("%s: %v", path, err)
		}
	}
}

func measure(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	masker, _ := mask.New(mask.Config{}) // only patterns can be wrong
	var messages, size, changed, suspected, marks int
	distinct := map[string]bool{}
	for decoder := json.NewDecoder(lines); decoder.More(); {
		var run struct{ Messages []json.RawMessage }
		if err := decoder.Decode(&run); err != nil {
			return err
		}
		for _, message := range run.Messages {
			before := marks
			masked := masker.MaskAs("", message, func(secret []byte, _ bool) mask.Treatment {
				if *show && !distinct[string(secret)] {
					fmt.Printf("  %.100q\n", secret)
				}
				distinct[string(secret)] = true
				marks++
				return mask.Plain
			})
			mayHold := masker.MayHold(message)
			if !json.Valid(masked) || marks > before && !mayHold {
				return fmt.Errorf("message %d is broken, or passes the decoder's first check", messages)
			}
			messages++
			size += len(message)
			changed += min(1, marks-before)
			if mayHold {
				suspected++
			}
		}
	}
	fmt.Printf("%s: %.1f MB, %d messages, %d suspected, %d changed, %d marks, %d distinct values\n",
		filepath.Base(path), float64(size)/1e6, messages, suspected, changed, marks, len(distinct))
	return nil
}
