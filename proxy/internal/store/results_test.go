package store

import (
	"slices"
	"testing"
	"time"
)

func TestVersion2OpensWhole(t *testing.T) {
	s := newStore(t, t.TempDir())
	execute(t, s, string(readFile(t, "testdata/version1.sql"))+string(readFile(t, "testdata/version2.sql")))
	note, err := s.Notes("", "mount/shop").Get(t.Context(), "document")
	must(t, err)
	result, err := s.ReadResult(t.Context(), "local", "r1")
	must(t, err)
	if string(note) != "007" || string(result) != "[1]" {
		t.Errorf("got %q and %q", note, result)
	}
}

func keptResultsAreBoundedInSizeAndTime(t *testing.T, fresh func() string) {
	s := newStore(t, fresh())
	all := []KeptResult{{Owner: "bo", ID: "other's"}, {Owner: "ada", ID: "oldest"}, {Owner: "ada", ID: "older"}, {Owner: "ada", ID: "new"}}
	for i, r := range all {
		r.Data, r.Expires = make([]byte, 40), time.Now().Add(time.Duration(i+1)*time.Hour)
		must(t, s.KeepResult(t.Context(), r, 100))
	}
	expired := KeptResult{Owner: "bo", ID: "expired", Data: []byte("1"), Expires: time.Now()}
	must(t, s.KeepResult(t.Context(), expired, 100))
	var kept []string
	for _, r := range append(all, expired, KeptResult{Owner: "ada", ID: "other's"}) {
		data, err := s.ReadResult(t.Context(), r.Owner, r.ID)
		if must(t, err); data != nil {
			kept = append(kept, r.ID)
		}
	}
	if want := []string{"other's", "older", "new"}; !slices.Equal(kept, want) {
		t.Errorf("kept %v, want %v", kept, want)
	}
}
