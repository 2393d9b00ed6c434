package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
)

// confirmDeletion asks whether to delete what is named, and gives an error unless the answer is yes.
func confirmDeletion(ctx context.Context, what string) error {
	return confirm(ctx, "Delete "+what+"? It cannot be undone.", "nothing was deleted")
}

// confirm asks a question. Unless the answer is yes, it gives an error that starts with what was not done.
func confirm(ctx context.Context, question, notDone string) error {
	fmt.Fprintf(os.Stderr, "%s [y/N] ", question)
	defer context.AfterFunc(ctx, func() { os.Exit(1) })() // a read of the terminal cannot be cancelled
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	if answer != "y" && answer != "yes" {
		return errors.New(notDone + ": answer y, or give --yes")
	}
	return nil
}
