package main

import (
	"context"
	"net/http"
	"net/url"

	"github.com/otp/otp/internal/admin"
	"github.com/otp/otp/internal/api/operator"
	"github.com/otp/otp/internal/control"
)

type keysCommands struct {
	Create keysCreateCommand `cmd:"" help:"Make a key, and print its token once."`
	List   keysListCommand   `cmd:"" default:"withargs" help:"List the keys, revoked ones included."`
	Revoke keysRevokeCommand `cmd:"" help:"End a key for good."`
}

type keysCreateCommand struct {
	adminFlags
	Name string       `arg:"" help:"Who or what holds the key. The audit log shows it."`
	Role control.Role `default:"app" help:"app, viewer, support or admin."`
	App  string       `default:"default" help:"The app whose codes and counters the key uses."`
}

func (c *keysCreateCommand) Run(ctx context.Context) error {
	var made admin.NewKey
	if err := c.call(ctx, http.MethodPost, "/v1/admin/keys", admin.KeyRequest{Name: c.Name, App: c.App, Role: c.Role}, &made); err != nil {
		return err
	}
	remark("Created the key %s with the role %s for the app %s. Its token cannot be shown again.", made.ID, made.Role, made.App)
	say("%s", made.Token)
	return nil
}

type keysListCommand struct{ adminFlags }

func (c *keysListCommand) Run(ctx context.Context) error {
	var answer operator.Keys
	if err := c.call(ctx, http.MethodGet, "/v1/admin/keys", nil, &answer); err != nil {
		return err
	}
	printTable("ID ROLE APP CREATED REVOKED NAME BY", answer.Keys, func(k control.Key) []any {
		return []any{k.ID, k.Role, k.App, k.Created, k.Revoked, k.Name, k.By}
	})
	return nil
}

type keysRevokeCommand struct {
	adminFlags
	Key string `arg:"" help:"The key's id or name."`
}

func (c *keysRevokeCommand) Run(ctx context.Context) error {
	if err := c.call(ctx, http.MethodDelete, "/v1/admin/keys/"+url.PathEscape(c.Key), nil, nil); err != nil {
		return err
	}
	say("Revoked %s.", c.Key)
	return nil
}
