package hapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
)

const maxAnswer = 64 << 10

// call makes one unary gRPC call. Dialed is false only if the request never
// had a connection, so that the node cannot have seen it.
func (c *Client) call(ctx context.Context, node Node, method string, m []byte) (answer []byte, dialed bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	var connected atomic.Bool
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	target := url.URL{Scheme: "http", Host: node.Address, Path: "/proto." + method}
	request, err := http.NewRequestWithContext(traced, http.MethodPost, target.String(), bytes.NewReader(frame(m)))
	if err != nil {
		return nil, false, err
	}
	request.Header.Set("Content-Type", "application/grpc")
	request.Header.Set("Te", "trailers")
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, connected.Load(), err
	}
	defer response.Body.Close()
	answer, err = readAnswer(response)
	return answer, true, err
}

func readAnswer(response *http.Response) ([]byte, error) {
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("HTTP status %d", response.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	if err != nil {
		return nil, err
	}
	if len(body) > maxAnswer {
		return nil, errors.New("oversized answer")
	}
	if status := cmp.Or(response.Trailer.Get("Grpc-Status"), response.Header.Get("Grpc-Status")); status != "0" {
		return nil, fmt.Errorf("gRPC status %.8q", status)
	}
	return unframe(body)
}

func frame(m []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(m))), m...)
}

// unframe accepts exactly one uncompressed message.
func unframe(b []byte) ([]byte, error) {
	if len(b) < 5 || b[0] != 0 || int64(binary.BigEndian.Uint32(b[1:])) != int64(len(b)-5) {
		return nil, errMalformed
	}
	return b[5:], nil
}
