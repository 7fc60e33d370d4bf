package hedera

import (
	"embed"
	"encoding/json"
	"io/fs"

	"github.com/mdcp/mdcp/internal/recipe"
	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/native/internal/closed"
)

//go:embed recipes
var recipeFiles embed.FS

func recipes(mount string) []mounts.Recipe {
	files, err := fs.Sub(recipeFiles, "recipes/"+mount)
	if err != nil {
		panic(err) // the path is a constant
	}
	return recipe.Load(files)
}

const (
	str      = `{"type":"string"}`
	integer  = `{"type":"integer"}`
	whole    = `{"type":["string","integer"]}`
	units    = `{"type":["string","integer"],"description":"base units"}`
	planning = " Ids look like 0.0.1234. Write the whole job as one program: new ids are placeholders while it is planned, so pass them on unchanged. The operator pays the fees, and keys stay on the host."
)

func view(name, description string, input, output json.RawMessage) mounts.Tool {
	return mounts.Tool{Name: name, Description: description, Input: input, Output: output, Effect: mounts.View, Live: true}
}

func signed(name, description string, input json.RawMessage, results ...string) mounts.Tool {
	output := closed.Object(append(results, "status", str, "txId", str, "hashscanUrl", str)...)
	return mounts.Tool{Name: name, Description: description, Input: input, Output: output, Effect: mounts.Chain}
}

func (m *Module) tokenCatalog() *mounts.Catalog {
	return &mounts.Catalog{
		Summary: "tokens, NFTs, accounts and HBAR on Hedera " + m.network,
		Guide: `Amounts are base units, as integers or decimal strings (always strings from 2^53): "150" is 1.5 of a token with 2 decimals, and 1 HBAR is 100000000 tinybars. ` +
			"Only initialHbar, hbar and hbarBalance are whole HBAR. An account must be associated with a token before it receives it." + planning,
		Recipes: recipes("hts"),
		Tools: []mounts.Tool{
			view("network", "The Hedera network, the operator's account and its balance in whole HBAR.",
				closed.Object(), closed.Object("network", str, "operatorId?", str, "hbarBalance?", str)),
			view("tokenInfo", "A token's name, decimals and supply in base units.", closed.Object("tokenId", str),
				closed.Object("tokenId", str, "name", str, "symbol", str, "type", str, "decimals", integer, "totalSupply", str, "treasury", str, "supplyType", str, "maxSupply", str)),
			view("balances", "An account's (default: the operator's) whole HBAR, and base units of each associated token.", closed.Object("accountId?", str),
				closed.Object("accountId", str, "hbar", str, "tinybars", str, "tokens", `{"type":"object","additionalProperties":{"type":"string"}}`)),
			signed(createToken, "Create a fungible token or an NFT collection. The operator is its treasury, admin and minter.",
				closed.Object("name", str, "symbol", str, "decimals?", integer, "initialSupply?", units, "tokenType?", `{"enum":["fungible","nft"],"default":"fungible"}`, "maxSupply?", units), "tokenId", str),
			signed(mint, "Mint into the treasury: an amount of a fungible token, or one NFT for each metadata string (up to 10, of 100 bytes).",
				closed.Object("tokenId", str, "amount?", units, "metadata?", `{"type":"array","items":{"type":"string"}}`), "newTotalSupply?", str, "serials?", `{"type":"array","items":{"type":"integer"}}`),
			signed(createAccount, "Create an account whose key the host keeps. maxAutoAssociations is 0 by default, and -1 for no limit.",
				closed.Object("initialHbar?", `{"type":["string","number"],"description":"whole HBAR","default":1}`, "maxAutoAssociations?", integer), "accountId", str),
			signed(associate, "Let the operator or a created account hold a token.", closed.Object("accountId", str, "tokenId", str)),
			signed(transfer, "Send an amount of a token, an NFT by serial, or with tokenId \"HBAR\" HBAR in tinybars (1 HBAR = 100000000). from is the operator (default) or a created account.",
				closed.Object("tokenId", str, "to", str, "amount?", `{"type":["string","integer"],"description":"base units; tinybars for HBAR"}`, "serial?", whole, "from?", str)),
		},
	}
}

func (m *Module) topicCatalog() *mounts.Catalog {
	message := closed.Object("sequenceNumber", integer, "consensusTimestamp", str, "payer", str, "contents", str, "encoding?", `{"const":"base64"}`, "incomplete?", `{"const":true}`)
	return &mounts.Catalog{
		Summary: "topics and audit messages on Hedera " + m.network,
		Guide: "Messages are public and permanent, and anyone can post to a topic made here: check payer when you read. " +
			"A message is approved to the letter, so keep the time and live readings out of it; the network timestamps it." + planning,
		Recipes: recipes("hcs"),
		Tools: []mounts.Tool{
			signed(createTopic, "Create a public topic, such as an audit log.", closed.Object("memo?", str), "topicId", str),
			signed(submitMessage, "Post a message of up to 20 KiB to a topic. Each KiB is a transaction and takes a sequence number; the first is returned.",
				closed.Object("topicId", str, "message", str), "sequenceNumber?", integer),
			view("messages", "A topic's messages, oldest first, decoded and with their parts joined. For more, pass next as after.",
				closed.Object("topicId", str, "limit?", `{"type":"integer","minimum":1,"maximum":100,"default":25}`, "after?", whole),
				closed.Object("topicId", str, "messages", `{"type":"array","items":`+string(message)+`}`, "next?", integer)),
		},
	}
}
