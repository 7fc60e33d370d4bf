package defillama

import (
	"strings"
	"sync"
)

// knownChains holds a chain a line: its name, the slug that the coins host
// takes, and its chain id and aliases. No endpoint lists the slugs.
const knownChains = `Ethereum|ethereum|1 eth mainnet ethmainnet
BSC|bsc|56 bnb binance bnbchain bnbsmartchain binancesmartchain
Solana|solana|sol
Bitcoin|bitcoin|btc
Tron|tron|trx
Base|base|8453
Arbitrum|arbitrum|42161 arb arbitrumone
Arbitrum Nova|arbitrum_nova|42170
OP Mainnet|optimism|10 op
Polygon|polygon|137 matic pol polygonpos
Polygon zkEVM|polygon_zkevm|1101
Avalanche|avax|43114 avalanchecchain
Gnosis|xdai|100
zkSync Era|era|324 zksync
opBNB|op_bnb|204
Hyperliquid L1|hyperliquid|999 hyperevm
Linea|linea|59144
Scroll|scroll|534352
Blast|blast|81457
Mantle|mantle|5000
Fantom|fantom|250 ftm
Sonic|sonic|146
Celo|celo|42220
Cronos|cronos|25
Berachain|berachain|80094 bera
Unichain|unichain|130
World Chain|wc|480
X Layer|xlayer|196
Kaia|klaytn|8217
Rootstock|rsk|30
PulseChain|pulse|369
ZetaChain|zeta|7000
Bitlayer|btr|200901
Immutable zkEVM|imx|13371
Hedera|hedera|295 hbar
Sui|sui|
Aptos|aptos|apt
TON|ton|
Near|near|
Cardano|cardano|ada
Starknet|starknet|`

var builtinChains = sync.OnceValue(func() *names {
	known := &names{partial: true}
	for line := range strings.Lines(knownChains) {
		fields := strings.Split(line, "|")
		e := newEntry(fields[1], fields[0], "")
		e.aliases = strings.Fields(fields[2])
		known.entries = append(known.entries, e)
	}
	return known
})
