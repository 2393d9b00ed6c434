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
	fmt.Fprintf(os.Stderr, "Delete %s? It cannot be undone. [y/N] ", what)
	defer context.AfterFunc(ctx, func() { os.Exit(1) })() // a read of the terminal cannot be cancelled
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	if answer != "y" && answer != "yes" {
		return errors.New("nothing was deleted: answer y, or give --yes")
	}
	return nil
}
