// Package ops is what every service shows its operator: logs, metrics, health, and a server that drains.
package ops

import (
	"io"
	"log/slog"
)

// LogConfig says what is logged, and in what form.
type LogConfig struct {
	Level  slog.Level `name:"log-level" default:"info" help:"Least severe level to log: debug, info, warn or error."`
	Format string     `name:"log-format" default:"text" enum:"text,json" help:"Log format: text or json."`
}

// Logger returns a logger that writes to w.
func (c LogConfig) Logger(w io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: c.Level}
	if c.Format == "json" {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}
