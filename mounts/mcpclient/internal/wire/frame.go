package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/mdcp/mdcp/mounts"
)

// maxMessageBytes leaves room for an envelope around the largest result.
const maxMessageBytes = mounts.MaxResultBytes + 4<<10

// A frame is the bytes of one message. Of one that is too large, only the two
// ends are kept.
type frame struct {
	data     []byte
	oversize bool
}

// A lineReader reads lines of any length in bounded memory.
type lineReader struct {
	*bufio.Reader
	limit int
}

func newLineReader(r io.Reader, size int) lineReader {
	return lineReader{bufio.NewReaderSize(r, size), maxMessageBytes}
}

// line returns the next line, without its ending, in a buffer of its own. At
// the end of the input it returns what was left along with the error.
func (r lineReader) line() (frame, error) {
	var chunks [][]byte // joined once: a growing buffer would copy several times
	for size := 0; ; {
		chunk, err := r.ReadSlice('\n')
		if size += len(chunk); size > r.limit {
			chunks = [][]byte{edges(bytes.Join(chunks, nil))}
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			chunks = append(chunks, bytes.Clone(chunk))
			continue
		}
		data := bytes.TrimRight(bytes.Join(append(chunks, chunk), nil), "\r\n")
		return frame{data, size > r.limit}, err
	}
}

// An eventReader reads server-sent events.
type eventReader struct {
	lines lineReader
	// lastID and retry say how to resume the stream.
	lastID string
	retry  time.Duration
}

func newEventReader(r io.Reader) *eventReader {
	return &eventReader{lines: newLineReader(r, 16<<10), retry: time.Second}
}

// next returns the next event that has data. Its name is "message" by default.
func (r *eventReader) next() (name string, event frame, err error) {
	name, id := "message", r.lastID
	for {
		line, err := r.lines.line()
		field, value, _ := bytes.Cut(line.data, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			name = string(value)
		case "id":
			id = string(value)
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				r.retry = max(time.Duration(ms)*time.Millisecond, 10*time.Millisecond)
			}
		case "data":
			event.add(value, line.oversize, r.lines.limit)
		}
		switch {
		case errors.Is(err, io.EOF) && len(event.data) > 0 && len(line.data) == 0:
			return name, event, nil // the last event may lack its blank line
		case err != nil:
			return "", frame{}, err
		case len(line.data) > 0:
			continue
		}
		if r.lastID = id; len(event.data) > 0 {
			return name, event, nil
		}
		name = "message"
	}
}

func (f *frame) add(line []byte, oversize bool, limit int) {
	if len(f.data) == 0 {
		f.data = line
	} else {
		f.data = append(append(f.data, '\n'), line...)
	}
	if f.oversize = f.oversize || oversize || len(f.data) > limit; f.oversize {
		f.data = edges(f.data)
	}
}
