package hedera

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/native/hedera/internal/hapi"
)

type fixedReceipt struct {
	hapi.Network
	outcome hapi.Outcome
}

func (f fixedReceipt) Receipt(context.Context, hapi.TxID) (hapi.Receipt, error) {
	return hapi.Receipt{Outcome: f.outcome, Topic: hapi.ID{Num: 9}}, nil
}

func TestLookUpFailsOnlyWhenCertain(t *testing.T) {
	const landed, duplicate = `{"result":"SUCCESS","entity_id":"0.0.9"}`, `{"result":"DUPLICATE_TRANSACTION"}`
	for name, c := range map[string]struct {
		receipt     hapi.Outcome
		clock, head int64 // seconds after signing
		records     string
		want        mounts.Fate
	}{
		"receipt":               {hapi.Succeeded, 0, 0, "", mounts.Landed},
		"failure receipt":       {hapi.Failed, 0, 0, "", mounts.Failed},
		"pending":               {hapi.Pending, 0, 0, "", mounts.Waiting},
		"unknown and valid":     {hapi.NotFound, 0, 0, "", mounts.Unseen},
		"mirror trails":         {hapi.NotFound, 900, 100, "", mounts.Waiting},
		"mirror past expiry":    {hapi.NotFound, 900, 900, "", mounts.Failed},
		"record after a repeat": {hapi.NotFound, 900, 900, duplicate + "," + landed, mounts.Landed},
		"only a repeat":         {hapi.NotFound, 900, 100, duplicate, mounts.Waiting},
		"a node's own fault":    {hapi.NotFound, 0, 0, `{"result":"INVALID_NODE_ACCOUNT"}`, mounts.Unseen},
		"a child's success":     {hapi.NotFound, 900, 100, `{"result":"SUCCESS","nonce":1},{"result":"INVALID_SIGNATURE"}`, mounts.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			const signedAt = 1_700_000_000
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch {
				case r.URL.Path == "/api/v1/transactions":
					fmt.Fprintf(w, `{"transactions":[{"consensus_timestamp":"%d.000000001"}]}`, signedAt+c.head)
				case c.records == "" || !strings.HasPrefix(r.URL.Path, "/api/v1/transactions/0.0.2-"):
					http.NotFound(w, r)
				default:
					fmt.Fprintf(w, `{"transactions":[%s]}`, c.records)
				}
			}))
			defer server.Close()
			s := offlineMount(t, server.URL)
			s.nodes.Load().Network = fixedReceipt{outcome: c.receipt}
			s.now = func() time.Time { return time.Unix(signedAt, 0) }
			tx, err := s.Sign(t.Context(), callOf("createTopic {}"), nil)
			if err != nil {
				t.Fatal(err)
			}
			s.now = func() time.Time { return time.Unix(signedAt+c.clock, 0) }
			got, err := s.LookUp(t.Context(), tx)
			if err != nil || got.Fate != c.want || (c.want == mounts.Landed) != strings.Contains(string(got.Result), `"topicId":"0.0.9"`) {
				t.Errorf("fate %d, result %s, error %v; want fate %d", got.Fate, got.Result, err, c.want)
			}
		})
	}
}
