package tsgen

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/mdcp/mdcp/internal/schema"
)

// maxSearch bounds the links followed in one schema to look for cycles.
const maxSearch = 1 << 20

// cycleFinder finds the recursive definitions of one schema.
type cycleFinder struct {
	steps   int
	digests map[*schema.Node][sha256.Size]byte
}

// identify reports whether n can reach itself. If so, identity is equal for
// the same definition in another schema: it digests the text of n and of each
// definition that n reaches. Once the search has cost too much, every
// definition counts as recursive, which is always safe, and has no identity.
func (f *cycleFinder) identify(n *schema.Node, input bool) (identity string, recursive bool) {
	if !n.Shared {
		return "", false
	}
	reached, seen := []*schema.Node{n}, map[*schema.Node]bool{n: true}
	for i := 0; i < len(reached); i++ {
		if f.steps > maxSearch {
			return "", true
		}
		for _, child := range reached[i].Children() {
			f.steps++
			recursive = recursive || child == n
			if !seen[child] {
				seen[child] = true
				reached = append(reached, child)
			}
		}
	}
	if !recursive {
		return "", false
	}
	hash := sha256.New()
	for _, other := range reached {
		if other.Shared {
			digest := f.digest(other)
			hash.Write(digest[:])
		}
	}
	return fmt.Sprintf("%x %t", hash.Sum(nil), input && slices.ContainsFunc(reached, differsAsInput)), true
}

func differsAsInput(n *schema.Node) bool {
	return n.Default != nil || slices.Contains(n.Types, schema.Integer)
}

func (f *cycleFinder) digest(n *schema.Node) [sha256.Size]byte {
	digest, ok := f.digests[n]
	if !ok {
		if f.digests == nil {
			f.digests = map[*schema.Node][sha256.Size]byte{}
		}
		digest = sha256.Sum256(n.Source.Raw)
		f.digests[n] = digest
	}
	return digest
}
