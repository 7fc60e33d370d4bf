package defillama_test

import (
	"regexp"
	"testing"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/native/defillama"
	"github.com/mdcp/mdcp/proxy"
)

func TestSearchPutsTheRightToolFirst(t *testing.T) {
	for _, key := range []string{"", "key"} {
		mount := defillama.New(defillama.Config{BaseURL: "http://127.0.0.1:1", APIKey: key})
		p, err := proxy.New(proxy.Config{Mounts: []mounts.Spec{{Name: "defillama", Mount: mount}}})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = p.Close() })
		for query, want := range map[string]string{
			"price of ETH": "defillama.price.getCurrentPrices",
			"perps volume": "defillama.derivatives.getDerivativesOverview",
		} {
			if got := regexp.MustCompile(`defillama\.\w+\.\w+`).FindString(p.Search(t.Context(), query, 5)); got != want {
				t.Errorf("%q with key %q: %s is first, want %s", query, key, got, want)
			}
		}
	}
}
