package hedera

import (
	"context"
	"sync"

	"github.com/mdcp/mdcp/mounts"
)

// A model holds the entities that an execution's planned steps have touched, as
// those steps leave them. Fees are not taken off, since only their limit is known.
type model struct {
	mu       sync.Mutex
	tokens   map[string]*token
	accounts map[string]*account
	topics   map[string]*topic
	holdings map[holding]*relationship // nil for no association
	owners   map[nft]string
}

type holding struct{ account, token string }

type nft struct {
	token  string
	serial int64
}

// A world is the network as one execution sees it: the model over the mirror.
type world struct {
	*model
	mirror *mirror
}

// planning returns the scope's world, locked.
func (m *Module) planning(scope *mounts.Scope) world {
	w := world{mounts.ScopeValue[model](scope), m.mirror}
	w.mu.Lock()
	if w.tokens == nil {
		w.tokens, w.accounts, w.topics = map[string]*token{}, map[string]*account{}, map[string]*topic{}
		w.holdings, w.owners = map[holding]*relationship{}, map[nft]string{}
	}
	return w
}

func doomed(format string, args ...any) error { return mounts.Failf(mounts.Upstream, format, args...) }

func (w world) token(ctx context.Context, id string) (*token, error) {
	if t := w.tokens[id]; t != nil {
		return t, nil
	}
	t := new(token)
	if err := w.mirror.entity(ctx, "token", id, "", t); err != nil {
		return nil, err
	}
	if t.Deleted || t.Pause == "PAUSED" {
		return nil, doomed("the token %s is deleted or paused", id)
	}
	w.tokens[id] = t
	return t, nil
}

func (w world) account(ctx context.Context, id string) (*account, error) {
	if a := w.accounts[id]; a != nil {
		return a, nil
	}
	a := new(account)
	if err := w.mirror.entity(ctx, "account", id, withoutTransactions, a); err != nil {
		return nil, err
	}
	if a.Deleted {
		return nil, doomed("the account %s is deleted", id)
	}
	w.accounts[id] = a
	return a, nil
}

func (w world) topic(ctx context.Context, id string) (*topic, error) {
	if t := w.topics[id]; t != nil {
		return t, nil
	}
	t := new(topic)
	if err := w.mirror.entity(ctx, "topic", id, "", t); err != nil {
		return nil, err
	}
	if t.Deleted {
		return nil, doomed("the topic %s is deleted", id)
	}
	var latest chunkList
	if _, err := w.mirror.get(ctx, "/topics/"+id+"/messages?limit=1&order=desc", &latest); err != nil {
		return nil, err
	}
	for _, c := range latest.Messages {
		t.last = max(t.last, c.Sequence)
	}
	w.topics[id] = t
	return t, nil
}

// holding returns nil if the account is not associated with the token.
func (w world) holding(ctx context.Context, accountID, tokenID string) (*relationship, error) {
	key := holding{accountID, tokenID}
	if r, ok := w.holdings[key]; ok || isPlanned(accountID) || isPlanned(tokenID) {
		return r, nil
	}
	var list relationshipList
	if err := w.mirror.entity(ctx, "account", accountID, "/tokens?token.id="+tokenID, &list); err != nil {
		return nil, err
	}
	w.holdings[key] = nil
	for _, r := range list.Tokens {
		if r.Token == tokenID {
			w.holdings[key] = &r
		}
	}
	return w.holdings[key], nil
}

type nftList struct {
	NFTs []struct {
		Owner  string `json:"account_id"`
		Serial int64  `json:"serial_number"`
	} `json:"nfts"`
}

// owner is empty for an NFT that does not exist.
func (w world) owner(ctx context.Context, n nft) (string, error) {
	if owner, ok := w.owners[n]; ok || isPlanned(n.token) {
		return owner, nil
	}
	var list nftList
	_, err := w.mirror.get(ctx, "/tokens/"+n.token+"/nfts?serialnumber="+decimal(n.serial), &list)
	for _, found := range list.NFTs {
		if found.Serial == n.serial {
			return found.Owner, nil
		}
	}
	return "", err
}

// lastSerial can be above the supply, because burnt serials are not used again.
func (w world) lastSerial(ctx context.Context, id string, t *token) (int64, error) {
	if t.lastSerial > 0 || isPlanned(id) {
		return t.lastSerial, nil
	}
	var list nftList
	_, err := w.mirror.get(ctx, "/tokens/"+id+"/nfts?limit=1&order=desc", &list)
	last := int64(t.TotalSupply)
	for _, n := range list.NFTs {
		last = max(last, n.Serial)
	}
	return last, err
}
