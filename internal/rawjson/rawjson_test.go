package rawjson

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"
)

func TestMembersKeepOrderDuplicatesAndDigits(t *testing.T) {
	var object Object
	for name, value := range Members([]byte(` {"z": 9007199254740993, "a<": [1, 2], "z": "\ud800"} `)) {
		object.Add(name, value)
	}
	if got, want := string(object.JSON()), `{"z":9007199254740993,"a<":[1, 2],"z":"\ud800"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOtherKindsYieldNothing(t *testing.T) {
	if got := slices.Collect(Elements([]byte(`{"a":1}`))); got != nil {
		t.Errorf("elements of an object: %s", got)
	}
	if got := Get([]byte(`["a",1]`), "a"); got != nil {
		t.Errorf("member of an array: %s", got)
	}
	if got := String([]byte(`12`)); got != "" {
		t.Errorf("text of a number: %q", got)
	}
}

func FuzzElements(f *testing.F) {
	f.Add([]byte(`[1, "a", {"b": [null]}]`))
	f.Add([]byte(`[1,`))
	f.Fuzz(func(t *testing.T, data []byte) {
		got := slices.Collect(Elements(data))
		var want []json.RawMessage
		if json.Unmarshal(data, &want) == nil && !bytes.Equal(Array(got), Array(want)) {
			t.Errorf("got %s, want %s", got, want)
		}
	})
}
