package reply

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mdcp/mdcp/internal/rawjson"
	"github.com/mdcp/mdcp/internal/text"
)

const (
	// maxShrinkDepth bounds the passes over a large value: each level reads it again.
	maxShrinkDepth = 12
	// minShare is the least room in which a cut member still says something.
	minShare = 48
	// maxCuts is how many cuts the account names.
	maxCuts = 4

	elided = `"` + text.Ellipsis + `"`
)

// A shrinker cuts compact JSON to size while keeping its shape, and remembers
// where it cut.
type shrinker struct{ cuts []string }

func (s *shrinker) note(path, format string, args ...any) {
	s.cuts = append(s.cuts, text.Clip(path, 60)+": "+fmt.Sprintf(format, args...))
}

func (s *shrinker) account() []string {
	if len(s.cuts) <= maxCuts {
		return s.cuts
	}
	return append(s.cuts[:maxCuts], text.Count(len(s.cuts)-maxCuts, "more cut"))
}

// shrink returns value in at most room bytes, or in len(elided) if that is more.
func (s *shrinker) shrink(value json.RawMessage, room int, path string, depth int) json.RawMessage {
	if len(value) <= max(room, len(elided)) {
		return value
	}
	if room >= minShare/2 && depth < maxShrinkDepth {
		switch rawjson.Kind(value) {
		case jsontext.KindString:
			whole := rawjson.String(value)
			kept := clipQuoted(whole, room)
			s.note(path, "first %d of %d bytes", len(kept), len(whole))
			return rawjson.Quote(kept)
		case jsontext.KindBeginArray:
			return s.array(value, room, path, depth)
		case jsontext.KindBeginObject:
			return s.object(value, room, path, depth)
		}
	}
	s.note(path, "left out")
	return json.RawMessage(elided)
}

// array keeps the leading elements whole. A few large elements are more likely
// a tuple than rows, so each of those keeps a share instead.
func (s *shrinker) array(value json.RawMessage, room int, path string, depth int) json.RawMessage {
	elements := slices.Collect(rawjson.Elements(value))
	kept, used := 0, 1
	for kept < len(elements) && used+len(elements[kept])+1 <= room {
		used += len(elements[kept]) + 1
		kept++
	}
	if kept < 3 || used < room/2 {
		kept = min(len(elements), max(kept+1, min(10, room/(8*minShare))), max(1, room/minShare))
	}
	if kept < len(elements) {
		s.note(path, "first %d of %d items", kept, len(elements))
	}
	elements = elements[:kept]
	for i, share := range shares(elements, room-1-kept) {
		elements[i] = s.shrink(elements[i], share, fmt.Sprintf("%s[%d]", path, i), depth+1)
	}
	return rawjson.Array(elements)
}

// object keeps every key if it can, and cuts the largest values. With too many
// keys for that it is a table, and keeps its leading members.
func (s *shrinker) object(value json.RawMessage, room int, path string, depth int) json.RawMessage {
	var names []string
	var values []json.RawMessage
	least := 1
	for name, member := range rawjson.Members(value) {
		names, values = append(names, name), append(values, member)
		least += len(rawjson.Quote(name)) + 2 + min(len(member), minShare)
	}
	kept, used, keys := 0, 1, 1
	for ; kept < len(names); kept++ {
		key, size := len(rawjson.Quote(names[kept]))+2, len(values[kept])
		if least <= room || size > room/4 {
			size = min(size, minShare)
		}
		if used += key + size; used > room {
			s.note(path, "first %d of %d keys", kept, len(names))
			break
		}
		keys += key
	}
	var object rawjson.Object
	for i, share := range shares(values[:kept], room-keys) {
		object.Add(names[i], s.shrink(values[i], share, path+"."+names[i], depth+1))
	}
	return object.JSON()
}

// shares divides room so that small values stay whole and large ones get equal parts.
func shares(values []json.RawMessage, room int) []int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(len(values[a]), len(values[b])) })
	out := make([]int, len(values))
	for rank, i := range order {
		out[i] = min(len(values[i]), room/(len(values)-rank))
		room -= out[i]
	}
	return out
}
