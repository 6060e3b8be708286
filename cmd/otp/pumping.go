package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"

	"github.com/otp/otp/internal/admin"
	"github.com/otp/otp/internal/api/operator"
	"github.com/otp/otp/internal/control"
	"github.com/otp/otp/internal/field"
	"github.com/otp/otp/internal/pumping"
)

type pumpingCommands struct {
	List pumpingListCommand `cmd:"" default:"withargs" help:"List the blocks in force."`
	Lift pumpingLiftCommand `cmd:"" help:"End a block, and keep it from coming back for a time."`
}

type pumpingListCommand struct{ adminFlags }

func (c *pumpingListCommand) Run(ctx context.Context) error {
	var answer operator.Blocks
	if err := c.call(ctx, http.MethodGet, "/v1/admin/pumping/blocks", nil, &answer); err != nil {
		return err
	}
	printTable("SCOPE COUNTRY RULE SEEN EXPECTED SINCE UNTIL", answer.Blocks, func(b pumping.Block) []any {
		return []any{b.Scope, b.Country, b.Rule, b.Seen, b.Expected, b.Since, b.Until}
	})
	return nil
}

type pumpingLiftCommand struct {
	adminFlags
	Scope string         `arg:"" help:"As the list has it, such as +44747123 or GB."`
	For   field.Duration `default:"1h" help:"How long the scope may not be blocked again."`
}

func (c *pumpingLiftCommand) Run(ctx context.Context) error {
	path := withQuery("/v1/admin/pumping/blocks/"+url.PathEscape(c.Scope), map[string]string{"for": c.For.String()})
	if err := c.call(ctx, http.MethodDelete, path, nil, nil); err != nil {
		return err
	}
	say("Lifted the block of %s for %s.", c.Scope, c.For)
	return nil
}

type lockdownCommand struct {
	adminFlags
	Country string         `placeholder:"ID" help:"The country's two letters. Without it, the lockdowns are listed."`
	For     field.Duration `placeholder:"2h" xor:"end" help:"How long the lockdown lasts."`
	Note    string         `help:"Why."`
	End     bool           `xor:"end" help:"End the country's lockdown now."`
}

func (c *lockdownCommand) Run(ctx context.Context) error {
	path := "/v1/admin/lockdowns/" + url.PathEscape(c.Country)
	switch {
	case c.Country == "" && (c.End || c.For > 0):
		return errors.New("name the country, as in --country ID")
	case c.Country == "":
		return c.printEntries(ctx, "/v1/admin/lockdowns", map[string]string{})
	case c.End:
		if err := c.call(ctx, http.MethodDelete, path, nil, nil); err != nil {
			return err
		}
		say("Ended the lockdown of %s.", c.Country)
	default:
		var entry control.Entry
		if err := c.call(ctx, http.MethodPut, path, operator.Lockdown{Term: admin.Term{For: c.For}, Note: c.Note}, &entry); err != nil {
			return err
		}
		say("Only returning users get codes in %s%s.", entry.Value, until(entry.Expires))
	}
	return nil
}

type knownCommands struct {
	Import knownImportCommand `cmd:"" help:"Count the numbers in a file as returning users, for 90 days."`
}

type knownImportCommand struct {
	adminFlags
	File string `arg:"" help:"One number a line, or a table with a column named phone or the like. - is standard input."`
}

func (c *knownImportCommand) Run(ctx context.Context) error {
	r, err := c.connect()
	if err != nil {
		return err
	}
	parser, err := r.phones(ctx)
	if err != nil {
		return err
	}
	phones, err := readInput(c.File, func(file io.Reader) (phones []string, _ error) {
		for number, err := range control.ReadPhones(file, parser) {
			if err != nil {
				return nil, err
			}
			phones = append(phones, number.E164)
		}
		return phones, nil
	})
	if err != nil {
		return err
	}
	err = upload(phones, func(chunk []string) error {
		return r.call(ctx, http.MethodPost, "/v1/admin/known", operator.Known{Phones: chunk}, &operator.Added{})
	})
	if err == nil {
		say("Imported %d as returning users.", len(phones))
	}
	return err
}
