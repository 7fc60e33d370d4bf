package evm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math/big"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/mdcp/mdcp/internal/rawjson"
	"github.com/mdcp/mdcp/internal/text"
	"github.com/mdcp/mdcp/mounts"
)

const requestTimeout = 30 * time.Second

// A node speaks JSON-RPC over HTTP. Its URL may hold a key, so its errors
// repeat no part of it, even where the node does.
type node struct {
	url     string
	secrets []string
	client  *http.Client
}

func newNode(address string) (*node, error) {
	n := &node{url: address, client: &http.Client{
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if address == "" {
		return n, nil
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("RPC_URL must be an http or https address")
	}
	password, _ := u.User.Password()
	parts := append([]string{address, u.Hostname(), u.User.Username(), password}, strings.Split(u.Path, "/")...)
	for _, values := range u.Query() {
		parts = append(parts, values...)
	}
	for _, part := range parts {
		if len(part) >= 6 {
			n.secrets = append(n.secrets, part)
		}
	}
	return n, nil
}

// A nodeError is a JSON-RPC error. It unwraps to a failure.
type nodeError struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data"`
}

func (e *nodeError) Error() string { return "the node says: " + e.Message }

func (e *nodeError) Unwrap() error {
	code := mounts.Upstream
	switch {
	case e.Code == http.StatusTooManyRequests || e.mentions("rate limit", "too many requests"):
		code = mounts.RateLimited
	case e.mentions("header not found", "unknown block", "block not found", "blockoutofrange"):
		code = mounts.Unavailable
	}
	return &mounts.Failure{Code: code, Message: e.Error()}
}

func (e *nodeError) mentions(phrases ...string) bool {
	message := strings.ToLower(e.Message)
	for _, phrase := range phrases {
		if strings.Contains(message, phrase) {
			return true
		}
	}
	return false
}

// call decodes a method's result into result. A null result leaves a pointer nil.
func (n *node) call(ctx context.Context, result any, method string, params ...any) error {
	status, body, err := n.post(ctx, rawjson.Marshal(map[string]any{"jsonrpc": "2.0", "id": 1, "method": method, "params": append([]any{}, params...)}))
	if err != nil {
		return err
	}
	var reply struct {
		Result json.RawMessage
		Error  *nodeError
	}
	err = json.Unmarshal(body, &reply)
	switch {
	case status == http.StatusTooManyRequests:
		return mounts.Failf(mounts.RateLimited, "the node asks for fewer requests: try again shortly")
	case err == nil && reply.Error != nil:
		for _, secret := range n.secrets {
			reply.Error.Message = strings.ReplaceAll(reply.Error.Message, secret, "***")
		}
		reply.Error.Message = text.Line(reply.Error.Message, 300)
		return reply.Error
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return mounts.Failf(mounts.Auth, "the node answered HTTP %d: the operator must check RPC_URL", status)
	case err != nil || status != http.StatusOK || json.Unmarshal(reply.Result, result) != nil:
		return mounts.Failf(mounts.Unavailable, "the node gave no valid answer to %s (HTTP %d): try again, or check RPC_URL", method, status)
	}
	return nil
}

func (n *node) post(ctx context.Context, request []byte) (status int, body []byte, err error) {
	if n.url == "" {
		return 0, nil, mounts.Failf(mounts.Unavailable, "no node: the operator must set RPC_URL")
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, n.url, bytes.NewReader(request))
	if err != nil {
		return 0, nil, unreachable(err)
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := n.client.Do(req)
	if err != nil {
		return 0, nil, unreachable(err)
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(resp.Body, mounts.MaxResultBytes+1)); err != nil {
		return 0, nil, unreachable(err)
	}
	if len(body) > mounts.MaxResultBytes {
		return 0, nil, mounts.Failf(mounts.TooLarge, "the node's answer is too large: ask for less")
	}
	return resp.StatusCode, body, nil
}

// unreachable replaces a transport error, whose text holds the URL.
func unreachable(err error) error {
	var timeout interface{ Timeout() bool }
	if errors.As(err, &timeout) && timeout.Timeout() {
		return mounts.Failf(mounts.Timeout, "the node did not answer in time: try again")
	}
	return mounts.Failf(mounts.Unavailable, "cannot reach the node: try again, or check RPC_URL")
}

func (n *node) number(ctx context.Context, method string, params ...any) (uint64, error) {
	var result hexutil.Uint64
	err := n.call(ctx, &result, method, params...)
	return uint64(result), err
}

func (n *node) quantity(ctx context.Context, method string, params ...any) (*big.Int, error) {
	var result hexutil.Big
	err := n.call(ctx, &result, method, params...)
	return result.ToInt(), err
}

type header struct {
	Number    hexutil.Uint64
	Timestamp hexutil.Uint64
	BaseFee   *hexutil.Big `json:"baseFeePerGas"` // nil on a chain without EIP-1559
}

func (n *node) header(ctx context.Context, block string) (*header, error) {
	var h *header
	if err := n.call(ctx, &h, "eth_getBlockByNumber", block, false); err != nil {
		return nil, err
	}
	if h == nil {
		return nil, errLagging()
	}
	return h, nil
}

func errLagging() error {
	return mounts.Failf(mounts.Unavailable, "the node is behind the chain: try again shortly")
}

// An event is a log of a receipt, a simulation or a search.
type event struct {
	Address         common.Address
	Topics          []common.Hash
	Data            hexutil.Bytes
	BlockNumber     *hexutil.Uint64
	TransactionHash *common.Hash
}
