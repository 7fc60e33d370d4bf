package hedera

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"slices"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/native/hedera/internal/hapi"
)

const (
	// copies is how many nodes a transaction is signed for.
	copies  = 5
	tlsPort = 50212
)

// A nodeSet is the consensus nodes, and a client of them.
type nodeSet struct {
	hapi.Network
	accounts []hapi.ID
}

func newNodeSet(nodes []hapi.Node) *nodeSet {
	set := &nodeSet{Network: hapi.NewClient(nodes)}
	for _, node := range nodes {
		if !slices.Contains(set.accounts, node.Account) {
			set.accounts = append(set.accounts, node.Account)
		}
	}
	return set
}

// pick chooses at random, so that one node's trouble does not slow every transaction.
func (n *nodeSet) pick() []hapi.ID {
	ids := slices.Clone(n.accounts)
	rand.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	return ids[:min(copies, len(ids))]
}

func (m *Module) readNodes() error {
	var nodes []hapi.Node
	for account, address := range m.config.Nodes {
		id, err := hapi.ParseID(account, hapi.Ledger(m.network))
		if host, port, splitErr := net.SplitHostPort(address); err != nil || splitErr != nil || host == "" || port == "" {
			return errors.New("hedera.nodes must map account ids like 0.0.3 to host:port")
		}
		nodes = append(nodes, hapi.Node{Account: id, Address: address})
	}
	if len(nodes) > 0 {
		m.nodes.Store(newNodeSet(nodes))
	}
	return nil
}

// consensus returns the configured nodes, or else those that the mirror lists.
func (m *Module) consensus(ctx context.Context) (*nodeSet, error) {
	if set := m.nodes.Load(); set != nil {
		return set, nil
	}
	nodes, err := m.mirror.nodes(ctx)
	if err != nil {
		return nil, err
	}
	if len(nodes) == 0 {
		return nil, mounts.Failf(mounts.Unavailable, "the mirror node lists no consensus node: ask the user to set hedera.nodes")
	}
	m.nodes.CompareAndSwap(nil, newNodeSet(nodes))
	return m.nodes.Load(), nil
}

type nodeList struct {
	Nodes []struct {
		Number    int64   `json:"node_id"`
		Account   hapi.ID `json:"node_account_id"`
		Endpoints []struct {
			Domain string `json:"domain_name"`
			IP     string `json:"ip_address_v4"`
			Port   int64  `json:"port"`
		} `json:"service_endpoints"`
	} `json:"nodes"`
	Links links `json:"links"`
}

func (r *mirror) nodes(ctx context.Context) ([]hapi.Node, error) {
	var nodes []hapi.Node
	after := ""
	for range maxPages {
		var list nodeList
		if _, err := r.get(ctx, "/network/nodes?limit=25"+after, &list); err != nil {
			return nil, err
		}
		for _, node := range list.Nodes {
			after = "&node.id=gt:" + decimal(node.Number)
			for _, e := range node.Endpoints {
				if host := cmp.Or(e.IP, e.Domain); host != "" && e.Port != tlsPort && !node.Account.IsZero() {
					nodes = append(nodes, hapi.Node{Account: node.Account, Address: net.JoinHostPort(host, decimal(e.Port))})
				}
			}
		}
		if list.Links.Next == "" || len(list.Nodes) == 0 {
			break
		}
	}
	return nodes, nil
}
