package profiles

import (
	"cmp"
	"maps"
	"strconv"
	"strings"
	"sync"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/native/amm"
	"github.com/mdcp/mdcp/native/evm"
)

// evmSection is the top-level evm section, which several mounts share.
type evmSection struct {
	config evm.Config
	// missing says what to do before the chain can be reached.
	missing []string
	// described is set if the chosen chain is under chains in the file.
	described bool
	module    func() (*evm.Module, error)
}

func (s *evmSection) build() (*evm.Module, error) {
	module, err := evm.New(s.config)
	if err != nil && !s.described {
		// Without the entry that only carries RPC_URL, a mistyped name is called one.
		bare := evm.Config{Chain: s.config.Chain, Chains: maps.Clone(s.config.Chains)}
		delete(bare.Chains, bare.Chain)
		_, unknown := evm.New(bare)
		err = cmp.Or(unknown, err)
	}
	return module, err
}

// readEVM reads the section whichever mounts load, so that every mistake in the
// file is found and every secret is known. It builds no module yet.
func (l *loader) readEVM(f field) error {
	f.r = l.newReader()
	f.r.filled = true
	f.only("chain", "chains", "private_key", "keystore", "keystore_password", "uniswap_api_key", "uniswap_api_url")
	s, found := &l.evm, secretSet{}
	l.readKeys(f, found)
	f.r.missing = nil // Without its keys a module still reads.
	s.config.UniswapAPIURL = l.address(f.get("uniswap_api_url"))
	s.config.Chain = cmp.Or(strings.ToLower(l.orVariable(f.get("chain"), "CHAIN_PROFILE").word()), "ethereum")
	s.missing = f.r.missing
	l.readChains(f.get("chains"), found)
	s.module = sync.OnceValues(s.build)

	found.addRPC(l.env["RPC_URL"])
	found.addKey(l.env["PRIVATE_KEY"])
	l.guard(found, append(f.r.used, variable{"RPC_URL", l.env["RPC_URL"]}))
	return f.r.err
}

// guard redacts a section's secrets, and keeps the variables that hold them from children.
func (l *loader) guard(found secretSet, used []variable) {
	for secret := range found {
		l.secrets.add(secret)
	}
	for _, v := range used {
		if found[strings.TrimSpace(v.value)] {
			l.guarded = append(l.guarded, foldVariable(v.name))
		}
	}
}

// orVariable gives a key that the file leaves out the value of a variable.
func (l *loader) orVariable(f field, name string) field {
	if !f.set() {
		f.value = override{name, l.env[name]}
	}
	return f
}

func (l *loader) readKeys(f field, found secretSet) {
	key, store := f.get("private_key"), f.get("keystore")
	base := f.r.workspace
	// A file that names its signer never gets another from the environment.
	if !key.set() && !store.set() {
		key, store, base = l.orVariable(key, "PRIVATE_KEY"), l.orVariable(store, "KEYSTORE_FILE"), ""
	}
	c := &l.evm.config
	c.PrivateKey, c.KeystoreFile = key.word(), l.env.resolve(store.word(), base)
	c.KeystorePassword = l.orVariable(f.get("keystore_password"), "KEYSTORE_PASSWORD").text()
	c.UniswapAPIKey = l.orVariable(f.get("uniswap_api_key"), "UNISWAP_API_KEY").word()
	found.addKey(c.PrivateKey)
	found.add(c.KeystorePassword)
	found.add(c.UniswapAPIKey)
}

// readChains keeps what the chosen chain lacks. The others may lack anything.
func (l *loader) readChains(f field, found secretSet) {
	s := &l.evm
	s.config.Chains = map[string]evm.Chain{}
	chosen := f.get(s.config.Chain)
	for _, key := range f.keys() {
		name := strings.ToLower(key)
		if _, taken := s.config.Chains[name]; taken {
			f.get(key).failf("duplicate chain; keep one")
		}
		f.r.missing = nil
		s.config.Chains[name] = l.readChain(f.get(key), found)
		if name == s.config.Chain {
			chosen, s.described, s.missing = f.get(key), true, append(s.missing, f.r.missing...)
		}
	}
	chain := s.config.Chains[s.config.Chain]
	if chain.RPCURL != "" || len(s.missing) > 0 {
		return
	}
	if !chosen.get("rpc_url").set() {
		chain.RPCURL = strings.TrimSpace(l.env["RPC_URL"])
	}
	if chain.RPCURL == "" {
		s.missing = []string{"set RPC_URL in mdcp's environment, or " + chosen.get("rpc_url").key + " in its config"}
	}
	s.config.Chains[s.config.Chain] = chain
}

func (l *loader) readChain(f field, found secretSet) evm.Chain {
	f.only("id", "rpc_url", "native", "tokens", "contracts")
	contracts, tokens := f.get("contracts"), f.get("tokens")
	contracts.only("factory", "quoter", "router", "universal_router", "permit2")
	chain := evm.Chain{
		ID: scalar(f.get("id"), "a chain id, such as 8453", func(text string) (uint64, bool) {
			id, err := strconv.ParseUint(text, 10, 64)
			return id, err == nil && id > 0
		}),
		Native: f.get("native").word(),
		Tokens: map[string]string{},
		Contracts: evm.Contracts{
			Factory:         contracts.get("factory").account(),
			Quoter:          contracts.get("quoter").account(),
			Router:          contracts.get("router").account(),
			UniversalRouter: contracts.get("universal_router").account(),
			Permit2:         contracts.get("permit2").account(),
		},
	}
	for _, symbol := range tokens.keys() {
		chain.Tokens[symbol] = tokens.get(symbol).account()
	}
	mark := len(f.r.used)
	if chain.RPCURL = f.get("rpc_url").word(); chain.RPCURL != "" && !isWebURL(chain.RPCURL) {
		unusable(f.get("rpc_url"), "should be an http or https URL")
	}
	for _, v := range f.r.used[mark:] {
		found.inURL(chain.RPCURL, v.value)
	}
	found.addRPC(chain.RPCURL)
	return chain
}

// account reads an address on a chain, which may be left out.
func (f field) account() string {
	text := f.word()
	digits, prefixed := strings.CutPrefix(text, "0x")
	if text != "" && (!prefixed || len(digits) != 40 || strings.Trim(digits, "0123456789abcdefABCDEF") != "") {
		unusable(f, "should be an address: 0x and 40 hex digits")
	}
	return text
}

// readAMM gives amm live pools, if the chain can be reached.
func (l *loader) readAMM(field) mounts.Mount {
	var c amm.Config
	if len(l.evm.missing) == 0 {
		if module, err := l.evm.module(); err == nil {
			c.LivePool = module.Pool
		}
	}
	return amm.New(c)
}

// evmMount returns the reader of one of the module's mounts. A mount that is up
// is never wrapped, so the ledger sees that it signs.
func evmMount(name string) func(*loader, field) mounts.Mount {
	return func(l *loader, f field) mounts.Mount {
		problems := l.evm.missing
		if len(problems) == 0 {
			module, err := l.evm.module()
			if err == nil {
				return module.Mount(name)
			}
			problems = []string{"fix the evm settings (" + err.Error() + ")"}
		}
		for _, problem := range problems {
			f.r.lacks(problem)
		}
		return nil
	}
}
