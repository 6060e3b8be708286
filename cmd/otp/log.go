package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/redis/go-redis/v9"
	"go.opentelemetry.io/otel"
	"golang.org/x/term"
)

type logFlags struct {
	LogLevel  slog.Level `env:"OTP_LOG_LEVEL" default:"info" help:"debug, info, warn or error."`
	LogFormat string     `env:"OTP_LOG_FORMAT" enum:"auto,json,text" default:"auto" help:"json or text. By default, text on a terminal and json elsewhere."`
}

// logger writes to standard error, and takes in what the libraries log.
func (f *logFlags) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: f.LogLevel}
	log := slog.New(slog.NewJSONHandler(os.Stderr, options))
	if f.LogFormat == "text" || f.LogFormat == "auto" && term.IsTerminal(int(os.Stderr.Fd())) {
		log = slog.New(slog.NewTextHandler(os.Stderr, options))
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("tracing failed", "error", err) }))
	redis.SetLogger(redisLog{log})
	return log
}

// redisLog is at debug level because go-redis reports each failed dial, and the store reports an outage once.
type redisLog struct{ *slog.Logger }

func (l redisLog) Printf(ctx context.Context, format string, args ...any) {
	l.DebugContext(ctx, fmt.Sprintf(format, args...))
}
