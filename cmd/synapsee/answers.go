package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/synapsee/synapsee/internal/client/apiclient"
)

// printed makes a request and prints the answer: for people, or with --json as it came.
// It returns the answer too, so that a command's exit status does not depend on how it prints.
func printed[Answer any](
	ctx context.Context, server apiclient.Options, method, path string, body any, forPeople func(io.Writer, Answer),
) (answer Answer, err error) {
	var raw json.RawMessage
	if err := server.Do(ctx, method, path, body, &raw); err != nil {
		return answer, err
	}
	if err := json.Unmarshal(raw, &answer); err != nil {
		return answer, err
	}
	if server.JSON {
		_, err = os.Stdout.Write(append(raw, '\n'))
	} else {
		forPeople(os.Stdout, answer)
	}
	return answer, err
}

// call is printed for a command that any answer satisfies.
func call[Answer any](
	ctx context.Context, server apiclient.Options, method, path string, body any, forPeople func(io.Writer, Answer),
) error {
	_, err := printed(ctx, server, method, path, body, forPeople)
	return err
}

// show is call for a read.
func show[Answer any](
	ctx context.Context, server apiclient.Options, path string, forPeople func(io.Writer, Answer),
) error {
	return call(ctx, server, http.MethodGet, path, nil, forPeople)
}

// act is call for a change whose answer tells people nothing new.
func act(ctx context.Context, server apiclient.Options, method, path string, body any, done string) error {
	return call(ctx, server, method, path, body, func(w io.Writer, _ any) { fmt.Fprintln(w, done) })
}

// printAnswer prints what a command has put together from several answers.
func printAnswer(server apiclient.Options, answer any, forPeople func(io.Writer)) error {
	if server.JSON {
		return json.NewEncoder(os.Stdout).Encode(answer)
	}
	forPeople(os.Stdout)
	return nil
}
