package evm

import (
	"bytes"
	"encoding/json"
	"math/big"
	"strings"

	"github.com/ethereum/go-ethereum/common"

	"github.com/mdcp/mdcp/internal/rawjson"
	"github.com/mdcp/mdcp/internal/text"
	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/native/internal/closed"
)

// decode reads a call's arguments into a struct.
func decode(call mounts.Call, into any) error {
	if len(call.Args) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(call.Args))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return mounts.BadArgumentf("bad arguments: %v", err)
	}
	return nil
}

// parseAddress refuses mixed case that is not the EIP-55 checksum. It never
// repeats the text, which could be a key in the wrong place.
func parseAddress(field, s string) (common.Address, error) {
	if !strings.HasPrefix(s, "0x") || !common.IsHexAddress(s) {
		return common.Address{}, mounts.BadArgumentf("%s must be an address: 0x and 40 hex digits", field)
	}
	address, digits := common.HexToAddress(s), s[2:]
	if digits != strings.ToLower(digits) && digits != strings.ToUpper(digits) && s != address.Hex() {
		return common.Address{}, mounts.BadArgumentf("%s has a bad checksum, so it may be mistyped: copy it again from its source", field)
	}
	return address, nil
}

// parseAmount reads base units, zero included, from a decimal string or an
// integer that a JavaScript number holds exactly.
func parseAmount(field string, raw json.RawMessage) (*big.Int, error) {
	digits, quoted := string(raw), rawjson.Kind(raw) == '"'
	if quoted {
		digits = rawjson.String(raw)
	}
	n, ok := parseInteger(digits)
	if !ok || strings.HasPrefix(digits, "-") || n.BitLen() > 256 {
		return nil, mounts.BadArgumentf(`%s must be whole base units, such as "1500000" for 1.5 USDC; got %s`, field, text.Line(string(raw), 40))
	}
	return n, nil
}

// parsePositive is parseAmount for an amount that must not be zero.
func parsePositive(field string, raw json.RawMessage) (*big.Int, error) {
	n, err := parseAmount(field, raw)
	if err == nil && n.Sign() == 0 {
		return nil, mounts.BadArgumentf("%s must be more than 0", field)
	}
	return n, err
}

// scale returns n times a fraction, rounded down.
func scale(n *big.Int, numerator, denominator int64) *big.Int {
	product := new(big.Int).Mul(n, big.NewInt(numerator))
	return product.Div(product, big.NewInt(denominator))
}

// Schemas of common fields.
const (
	tokenSchema   = `{"type":"string","description":"symbol or address"}`
	amountSchema  = `{"type":["string","integer"],"description":"base units"}`
	stringSchema  = `{"type":"string"}`
	integerSchema = `{"type":"integer"}`
	feeSchema     = `{"type":"integer","minimum":1,"maximum":999999,"description":"tier: 100, 500, 3000 or 10000"}`
)

// sentSchema is the result of a chain tool: what every step reports, and its own fields.
func sentSchema(pairs ...string) json.RawMessage {
	return closed.Object(append([]string{"txHash", stringSchema, "status", `{"const":"success"}`, "gasUsed", stringSchema, "blockNumber", integerSchema}, pairs...)...)
}
