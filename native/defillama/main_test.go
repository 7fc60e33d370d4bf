package defillama_test

import (
	"os"
	"testing"

	"github.com/mdcp/mdcp/proxy"
)

func TestMain(m *testing.M) {
	proxy.WorkerMain()
	os.Exit(m.Run())
}
