package main

import (
	"bytes"
	"io"
	"log/slog"
	"time"
)

// newLogger writes one JSON object on each line, with its time under "ts".
func newLogger(w io.Writer, level slog.Leveler) *slog.Logger {
	return slog.New(slog.NewJSONHandler(w, &slog.HandlerOptions{
		Level: level,
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			if attr.Key == slog.TimeKey {
				return slog.Time("ts", attr.Value.Time().UTC())
			}
			return attr
		},
	}))
}

// A logSink never blocks its writers. A client that does not read mdcp's
// standard error loses log lines, where it would otherwise stall every call.
type logSink struct {
	lines   chan []byte // nil asks for a flush
	flushed chan struct{}
}

func newLogSink(w io.Writer) *logSink {
	s := &logSink{lines: make(chan []byte, 4096), flushed: make(chan struct{})}
	go func() {
		for line := range s.lines {
			if line == nil {
				close(s.flushed)
				return
			}
			_, _ = w.Write(line) // there is nowhere to report a broken log
		}
	}()
	return s
}

func (s *logSink) Write(line []byte) (int, error) {
	select {
	case s.lines <- bytes.Clone(line):
	default:
	}
	return len(line), nil
}

// flush waits briefly for the queued lines to be written, and ends the log.
func (s *logSink) flush() {
	timeout := time.After(500 * time.Millisecond)
	select {
	case s.lines <- nil:
	case <-timeout:
		return
	}
	select {
	case <-s.flushed:
	case <-timeout:
	}
}
