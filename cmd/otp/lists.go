package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/otp/otp/internal/admin"
	"github.com/otp/otp/internal/api/operator"
	"github.com/otp/otp/internal/control"
	"github.com/otp/otp/internal/field"
)

// entryFlags name entries of a list.
type entryFlags struct {
	adminFlags
	Values []string `arg:"" optional:"" sep:"none" help:"Such as +447400123456, '+4474*', GB, 192.0.2.0/24, alice@example.com or account:alice."`
	File   string   `short:"f" placeholder:"FILE" help:"Read the entries from a file: one a line, or a table. - is standard input."`
	Kind   string   `help:"phone, prefix, country, ip or account. By default, each entry's look says it."`
}

type blockCommand struct {
	entryFlags
	Note   string         `help:"Why, for whoever finds the entry."`
	For    field.Duration `placeholder:"2h" help:"How long the entries last. By default, for good."`
	List   bool           `help:"Print the list instead, the latest change first."`
	Search string         `placeholder:"TEXT" help:"With --list, only entries whose value or note holds this."`
}

func (c *blockCommand) Run(ctx context.Context) error { return c.addOrPrint(ctx, control.Block) }

type unblockCommand struct{ entryFlags }

func (c *unblockCommand) Run(ctx context.Context) error { return c.remove(ctx, control.Block) }

type allowCommand struct {
	blockCommand
	Remove bool `help:"Take the entries off the list instead."`
}

func (c *allowCommand) Run(ctx context.Context) error {
	if c.Remove {
		return c.remove(ctx, control.Allow)
	}
	return c.addOrPrint(ctx, control.Allow)
}

func listPath(list control.List) string { return "/v1/admin/lists/" + string(list) }

func (c *blockCommand) addOrPrint(ctx context.Context, list control.List) error {
	if c.List || c.Search != "" {
		if len(c.Values) > 0 || c.File != "" {
			return errors.New("--list takes no entries: narrow it with --search")
		}
		return c.printEntries(ctx, listPath(list), map[string]string{"kind": c.Kind, "search": c.Search})
	}
	like := control.Entry{Note: c.Note}
	if c.For > 0 {
		like.Expires = time.Now().Add(time.Duration(c.For))
	}
	entries, err := c.send(ctx, like, func(r *remote, items operator.Items) error {
		return r.call(ctx, http.MethodPost, listPath(list), items, &operator.Added{})
	})
	switch {
	case err != nil:
		return err
	case c.File != "":
		say("Added %d to the %s list.", len(entries), list)
	default:
		for _, e := range entries {
			say("Added the %s %s to the %s list%s.", e.Kind, e.Value, list, until(e.Expires))
		}
	}
	return nil
}

func (f *entryFlags) remove(ctx context.Context, list control.List) error {
	total := 0
	entries, err := f.send(ctx, control.Entry{}, func(r *remote, items operator.Items) error {
		var answer operator.Removed
		err := r.call(ctx, http.MethodPost, listPath(list)+"/remove", items, &answer)
		total += answer.Removed
		return err
	})
	if err != nil {
		return err
	}
	if total == 0 {
		return fmt.Errorf("the %s list has no such entry: `otp lookup` names the one that covers a subject", list)
	}
	say("Removed %d of %d from the %s list.", total, len(entries), list)
	return nil
}

// send reads the entries, each starting as a copy of like, and posts them in chunks.
func (f *entryFlags) send(ctx context.Context, like control.Entry, post func(*remote, operator.Items) error) ([]control.Entry, error) {
	if (len(f.Values) == 0) == (f.File == "") {
		return nil, errors.New("give entries or --file, one of the two")
	}
	r, err := f.connect()
	if err != nil {
		return nil, err
	}
	entries, err := f.read(ctx, r, like)
	if err != nil {
		return nil, err
	}
	return entries, upload(entries, func(chunk []control.Entry) error {
		items := make([]admin.Item, len(chunk))
		for i, e := range chunk {
			items[i] = admin.Item{Value: e.Value, Kind: e.Kind, Note: e.Note, Term: admin.Term{Expires: e.Expires}}
		}
		return post(r, operator.Items{Entries: items})
	})
}

func (f *entryFlags) read(ctx context.Context, r *remote, like control.Entry) ([]control.Entry, error) {
	phones, err := r.phones(ctx)
	if err != nil {
		return nil, err
	}
	if like.Kind = control.Kind(f.Kind); f.File != "" {
		return readInput(f.File, func(file io.Reader) ([]control.Entry, error) { return control.ReadEntries(file, like, phones) })
	}
	entries := make([]control.Entry, len(f.Values))
	for i, value := range f.Values {
		if entries[i], err = control.ParseEntry(value, like.Kind, phones); err != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
		entries[i].Note, entries[i].Expires = like.Note, like.Expires
	}
	return entries, nil
}

// printEntries prints a page at a time, so that a list of any length takes no memory.
func (f *adminFlags) printEntries(ctx context.Context, path string, query map[string]string) error {
	r, err := f.connect()
	if err != nil {
		return err
	}
	query["limit"] = "1000"
	for headings := "KIND VALUE EXPIRES ADDED BY NOTE"; ; headings = "" {
		var page control.Page
		if err := r.call(ctx, http.MethodGet, withQuery(path, query), nil, &page); err != nil {
			return err
		}
		printTable(headings, page.Entries, func(e control.Entry) []any { return []any{e.Kind, e.Value, e.Expires, e.At, e.By, e.Note} })
		if query["cursor"] = page.Next; page.Next == "" {
			return nil
		}
	}
}
