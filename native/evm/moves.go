package evm

import (
	"math/big"

	"github.com/ethereum/go-ethereum/common"
)

const (
	transferTopic = "0xddf252ad1be2c89b69c2b068fc378daa952ba7f163c4a11628f55a4df523b3ef"
	// tracedCoin is the address from which a simulation logs the native coin's moves.
	tracedCoin = "0xEeeeeEeeeEeEeeEeEeEeeEEEeeeeEeeeeeeeEEeE"
)

// A move is one transfer. The zero token is the native coin.
type move struct {
	token, from, to common.Address
	value           *big.Int
}

// transfers returns the ERC-20 and traced native transfers among logs.
func transfers(logs []event) []move {
	topic, coin := common.HexToHash(transferTopic), common.HexToAddress(tracedCoin)
	var moves []move
	for _, log := range logs {
		if len(log.Topics) != 3 || log.Topics[0] != topic || len(log.Data) != 32 {
			continue
		}
		m := move{log.Address, common.BytesToAddress(log.Topics[1][:]), common.BytesToAddress(log.Topics[2][:]), new(big.Int).SetBytes(log.Data)}
		if m.token == coin {
			m.token = common.Address{}
		}
		moves = append(moves, m)
	}
	return moves
}

// net returns how much of a token an owner gains by some moves.
func net(moves []move, token, owner common.Address) *big.Int {
	sum := new(big.Int)
	for _, m := range moves {
		if m.token == token && m.to == owner {
			sum.Add(sum, m.value)
		}
		if m.token == token && m.from == owner {
			sum.Sub(sum, m.value)
		}
	}
	return sum
}
