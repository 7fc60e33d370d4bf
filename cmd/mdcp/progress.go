package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/mattn/go-isatty"
)

// showProgress keeps a line on a terminal that says what is awaited, until stop
// clears it. A wait of under a second shows nothing.
func showProgress(w io.Writer, what string) (stop func()) {
	if f, ok := w.(*os.File); !ok || !isatty.IsTerminal(f.Fd()) {
		return func() {}
	}
	done := make(chan struct{})
	var shown sync.WaitGroup
	shown.Go(func() {
		width := 0
		for seconds := 1; ; seconds++ {
			select {
			case <-time.After(time.Second):
				width, _ = fmt.Fprintf(w, "\r%s... %ds", what, seconds)
			case <-done:
				if width > 0 {
					fmt.Fprintf(w, "\r%*s\r", width, "")
				}
				return
			}
		}
	})
	return sync.OnceFunc(func() {
		close(done)
		shown.Wait()
	})
}

// waitFor runs work under a progress line.
func waitFor[T any](w io.Writer, what string, work func() T) T {
	defer showProgress(w, what)()
	return work()
}

// afterProgress is a writer that clears the progress line before anything is written.
type afterProgress struct {
	io.Writer
	stop func()
}

func (w afterProgress) Write(p []byte) (int, error) {
	w.stop()
	return w.Writer.Write(p)
}
