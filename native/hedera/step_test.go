package hedera

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/mdcp/mdcp/mounts"
)

func offlineMount(t *testing.T, mirrorURL string) *mount {
	t.Helper()
	m, err := New(Config{Network: "testnet", OperatorID: "0.0.2", OperatorKey: strings.Repeat("11", 32), KeyType: "ecdsa", MirrorURL: mirrorURL, Nodes: map[string]string{"0.0.3": "127.0.0.1:1"}})
	if err != nil {
		t.Fatal(err)
	}
	return &mount{Module: m}
}

// callOf reads "tool {args}".
func callOf(s string) mounts.Call {
	tool, args, _ := strings.Cut(s, " ")
	fee := hbarAmount(oneHbar)
	return mounts.Call{Tool: tool, Args: json.RawMessage(args), Scope: new(mounts.Scope), Terms: &mounts.Terms{MaxFee: &fee}}
}

func TestIntentsHaveOneSpellingAndBindEveryField(t *testing.T) {
	s, seen := offlineMount(t, "http://127.0.0.1:1"), map[string]int{}
	meanings := [][]string{
		{`transfer {"tokenId":"HBAR","to":"0.0.5","amount":1}`, `transfer {"tokenId":"HBAR","from":"0.0.2","to":"0.0.05","amount":"01"}`},
		{`transfer {"tokenId":"HBAR","to":"0.0.6","amount":1}`},
		{`transfer {"tokenId":"HBAR","to":"0.0.5","amount":1,"from":"0.0.7"}`},
		{`transfer {"to":"0.0.5","amount":1,"tokenId":"0.0.9"}`},
		{`transfer {"to":"0.0.5","serial":1,"tokenId":"0.0.9"}`},
		{`transfer {"tokenId":"HBAR","to":"0.0.5","amount":"9007199254740992"}`},
		{`transfer {"tokenId":"HBAR","to":"0.0.5","amount":9007199254740993}`, `transfer {"tokenId":"HBAR","to":"0.0.5","amount":"9007199254740993"}`},
		{`createAccount {}`, `createAccount {"initialHbar":"1.0","maxAutoAssociations":0}`},
		{`createAccount {"initialHbar":1.00000001}`},
		{`createToken {"name":"a","symbol":"b"}`, `createToken {"name":"a","symbol":"b","decimals":0,"tokenType":"fungible"}`},
		{`createToken {"name":"a","symbol":"b","decimals":1}`},
		{`createToken {"name":"a","symbol":"b","initialSupply":1}`},
		{`submitMessage {"topicId":"0.0.8","message":"a"}`},
		{`submitMessage {"topicId":"0.0.8","message":"b"}`},
	}
	for i, spellings := range meanings {
		for _, call := range spellings {
			intent, err := s.Intent(t.Context(), callOf(call))
			if earlier, ok := seen[string(intent.Args)]; err != nil || intent.Amount != nil || (ok && earlier != i) {
				t.Fatalf("%s: %s, %v", call, intent.Args, err)
			}
			seen[string(intent.Args)] = i
		}
	}
	if len(seen) != len(meanings) {
		t.Errorf("%d intents for %d meanings", len(seen), len(meanings))
	}
	for _, amount := range []string{`0`, `-1`, `1.5`, `1e21`, `"+1"`, `""`, `9223372036854775808`} {
		if _, err := s.Intent(t.Context(), callOf(`transfer {"tokenId":"HBAR","to":"0.0.5","amount":`+amount+`}`)); err == nil {
			t.Errorf("the amount %s was accepted", amount)
		}
	}
	if _, err := s.Sign(t.Context(), callOf(`transfer {"tokenId":"HBAR","to":"0.0.planned-1","amount":1}`), nil); err == nil || !strings.Contains(err.Error(), "not a real id") {
		t.Errorf("signing for a placeholder: %v", err)
	}
}

func FuzzTinybars(f *testing.F) {
	for s, want := range map[string]int64{"1": oneHbar, "0.29": 29e6, "1e-8": 1, "1.5e-7": 15, "92233720368.54775807": 1<<63 - 1, "92233720368.54775808": -1, "0.000000001": -1, "1e-9": -1, "-1": -1, "": -1, "1.-1": -1} {
		if got, ok := tinybars(s); ok != (want >= 0) || (ok && got != want) {
			f.Errorf("tinybars(%q) = %d, %t", s, got, ok)
		}
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if n, ok := tinybars(s); ok {
			if again, _ := tinybars(inHbar(n)); n < 0 || again != n {
				t.Errorf("%q is %d, and then %d", s, n, again)
			}
		}
	})
}

func TestChunksJoinByInitialIDAndPayer(t *testing.T) {
	j, sequence := joiner{open: map[groupKey]*group{}}, int64(0)
	add := func(start, payer string, number, total int, data string) {
		sequence++
		c := chunk{Sequence: sequence, Payer: payer, Data: []byte(data)}
		c.Info.Initial.Start, c.Info.Number, c.Info.Total = start, number, total
		j.add(c)
	}
	add("earlier page", "p", 2, 2, "x")
	add("a", "p", 1, 3, "caf\xc3")
	add("b", "p", 1, 2, "half")
	add("a", "stranger", 2, 3, "forged")
	add("a", "p", 3, 3, "!")
	add("", "p", 0, 0, "\xff")
	add("a", "p", 2, 3, "\xa9")
	got := j.messages()
	if len(got) != 3 || got[0] != (message{Sequence: 2, Payer: "p", Contents: "café!"}) || !got[1].Incomplete || got[2].Contents != "/w==" {
		t.Errorf("got %+v", got)
	}
	if !j.filled(1, sequence) || j.filled(2, sequence) {
		t.Error("a page is filled once its messages are whole")
	}
}
