package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"time"

	"github.com/otp/otp/internal/demo"
)

type demoCommands struct {
	Demo demoCommand `cmd:"" help:"Show the dashboard on made-up traffic and an attack. Nothing is sent or kept."`
}

type demoCommand struct {
	Port uint16 `default:"8080" help:"The loopback port. If it is taken, a free one is used."`
}

func (c *demoCommand) Run(ctx context.Context) error {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(c.Port))))
	if err != nil {
		if listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return err
		}
	}
	defer listener.Close()
	log := (&logFlags{LogLevel: slog.LevelWarn, LogFormat: "text"}).logger()
	ready := func(adminKey string) {
		fmt.Printf(`The demo is running, with made-up users and an attack. It sends nothing.

  Dashboard  http://%s/dashboard
  Key        %s

Watch the pumping block appear, then look up %s. Ctrl-C ends the demo and removes its data.
`, listener.Addr(), adminKey, demo.Customer)
	}
	return demo.Run(ctx, listener, demo.Options{History: 24 * time.Hour, Version: currentVersion(), Log: log, Ready: ready})
}
