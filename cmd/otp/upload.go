package main

import (
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/term"

	"github.com/otp/otp/internal/admin"
)

// readInput reads a whole file, or standard input for "-", before anything is sent: a bad line
// then leaves the service as it was.
func readInput[T any](path string, read func(io.Reader) ([]T, error)) ([]T, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	items, err := read(file)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	case len(items) == 0:
		return nil, fmt.Errorf("%s holds no entries", file.Name())
	}
	return items, nil
}

// upload sends items a chunk at a time, and shows its progress on a terminal.
func upload[T any](items []T, send func([]T) error) error {
	const perCall = admin.MaxBatch / 2
	watched := len(items) > perCall && term.IsTerminal(int(os.Stderr.Fd()))
	if watched {
		defer fmt.Fprintln(os.Stderr)
	}
	sent := 0
	for chunk := range slices.Chunk(items, perCall) {
		if err := send(chunk); err != nil && sent > 0 {
			return fmt.Errorf("stopped after %d of %d, and it is safe to run this again: %w", sent, len(items), err)
		} else if err != nil {
			return err
		}
		if sent += len(chunk); watched {
			fmt.Fprintf(os.Stderr, "\r%d of %d", sent, len(items))
		}
	}
	return nil
}
