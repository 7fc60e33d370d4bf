package reply

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mdcp/mdcp/internal/rawjson"
	"github.com/mdcp/mdcp/mounts"
)

// What one reply may carry beside its text.
const (
	maxMedia      = 20
	maxMediaBytes = 16 << 20
)

// WithMedia joins a tool's data and media into the one value that a program gets.
func WithMedia(data json.RawMessage, media []mounts.Media) json.RawMessage {
	if len(media) == 0 {
		return data
	}
	var object rawjson.Object
	switch kind := rawjson.Kind(data); {
	case kind == jsontext.KindBeginObject && rawjson.Get(data, "media") == nil:
		for name, value := range rawjson.Members(data) {
			object.Add(name, value)
		}
	case kind == jsontext.KindString:
		object.Add("text", data)
	case kind != jsontext.KindNull:
		object.Add("data", data)
	}
	return object.Add("media", rawjson.Marshal(media)).JSON()
}

// candidate is an object being read that may turn out to be a piece of media.
type candidate struct {
	media      mounts.Media
	start, end int // of the data member's value
	key        string
}

// liftMedia takes the base64 out of each {type, mimeType, data} in a result,
// and leaves the number of the attachment in its place.
func liftMedia(result json.RawMessage) (rest json.RawMessage, media []mounts.Media, cuts []string) {
	if !bytes.Contains(result, []byte(`"mimeType"`)) {
		return result, nil, nil
	}
	found := findMedia(result)
	slices.SortFunc(found, func(a, b candidate) int { return a.start - b.start })
	copied, size, dropped := 0, 0, 0
	for _, c := range found {
		i := slices.Index(media, c.media)
		if i < 0 && len(media) < maxMedia && size+len(c.media.Data) <= maxMediaBytes {
			i, media, size = len(media), append(media, c.media), size+len(c.media.Data)
		}
		label := "attachment " + strconv.Itoa(i+1)
		if i < 0 {
			label = "left out"
			dropped++
		}
		rest = append(append(rest, result[copied:c.start]...), rawjson.Quote("("+label+")")...)
		copied = c.end
	}
	if dropped > 0 {
		cuts = []string{fmt.Sprintf("media: %d left out, past %d pieces or %d MiB", dropped, maxMedia, maxMediaBytes>>20)}
	}
	return append(rest, result[copied:]...), media, cuts
}

func findMedia(result json.RawMessage) []candidate {
	var open, found []candidate
	for dec := rawjson.NewDecoder(result); ; {
		inside, index := dec.StackIndex(dec.StackDepth())
		if inside == jsontext.KindBeginObject && dec.PeekKind() == jsontext.KindString {
			raw, err := dec.ReadValue()
			if err != nil {
				return found
			}
			open[len(open)-1].read(raw, index%2 == 0, int(dec.InputOffset()))
			continue
		}
		token, err := dec.ReadToken()
		switch {
		case err != nil:
			return found
		case token.Kind() == jsontext.KindBeginObject:
			open = append(open, candidate{})
		case token.Kind() == jsontext.KindEndObject:
			if c := open[len(open)-1]; c.isMedia() {
				found = append(found, c)
			}
			open = open[:len(open)-1]
		}
	}
}

// read takes in a key or a string value that ends at the given offset.
func (c *candidate) read(raw []byte, isKey bool, end int) {
	switch {
	case isKey:
		c.key = rawjson.String(raw)
	case c.key == "type":
		c.media.Type = rawjson.String(raw)
	case c.key == "mimeType":
		c.media.MIMEType = rawjson.String(raw)
	case c.key == "data":
		c.media.Data, c.start, c.end = rawjson.String(raw), end-len(raw), end
	}
}

// isMedia is strict, because a model provider refuses a whole conversation
// that holds one malformed image.
func (c *candidate) isMedia() bool {
	m := c.media
	if (m.Type != "image" && m.Type != "audio") || !strings.HasPrefix(m.MIMEType, m.Type+"/") || m.Data == "" {
		return false
	}
	_, err := base64.StdEncoding.DecodeString(m.Data)
	return err == nil
}
