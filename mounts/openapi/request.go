package openapi

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/mdcp/mdcp/internal/rawjson"
	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/mounts/httpclient"
)

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{([^{}/]+)\}`) })

func (a *api) request(call mounts.Call) (httpclient.Request, error) {
	if op := a.operations[call.Tool]; op != nil {
		return op.request(children(call.Args))
	}
	if a.pager != "" && call.Tool == a.pager {
		return a.follow(field(call.Args, "link"))
	}
	return httpclient.Request{}, mounts.Failf(mounts.Unavailable, "the API has no operation %q now; search for its tools again", call.Tool)
}

func (op *operation) request(args map[string]json.RawMessage) (httpclient.Request, error) {
	req := op.blank()
	path, _, _ := strings.Cut(op.path, "#") // Some documents tell operations apart by a fragment.
	var query, cookies []string
	for _, p := range op.parameters {
		value := args[p.arg]
		switch {
		case p.in == "path":
			segment := strings.Join(p.encode(value, escapePath), "")
			if segment == "" || climbs(segment) {
				return req, mounts.BadArgumentf(`%s goes in the URL's path, so it cannot be empty, "." or ".."`, p.arg)
			}
			path = strings.ReplaceAll(path, "{"+p.name+"}", segment)
		case !present(value):
		case p.in == "query":
			query = append(query, p.encode(value, escape)...)
		case p.in == "cookie":
			cookies = append(cookies, p.encode(value, escape)...)
		default:
			line := strings.Join(p.encode(value, func(s string) string { return s }), "")
			if strings.ContainsFunc(line, unicode.IsControl) {
				return req, mounts.BadArgumentf("%s goes in a header, so it cannot hold line breaks or control characters", p.arg)
			}
			req.Header.Set(p.name, line)
		}
	}
	if cookies != nil {
		req.Header.Set("Cookie", strings.Join(cookies, "; "))
	}
	if body := args["body"]; body != nil && op.bodyType != "" {
		req.Header.Set("Content-Type", op.bodyType)
		req.Body = op.body(body)
	}
	path, fixed, _ := strings.Cut(path, "?")
	req.URL = op.url(path, append([]string{fixed}, query...))
	return req, nil
}

func (op *operation) blank() httpclient.Request {
	accept := cmp.Or(op.accept, "application/json") + ", */*;q=0.5"
	return httpclient.Request{Method: op.method, Header: http.Header{"Accept": {accept}}}
}

// url puts an escaped path and query below the operation's server.
func (op *operation) url(path string, query []string) string {
	origin := url.URL{Scheme: op.server.Scheme, User: op.server.User, Host: op.server.Host}
	address := origin.String() + op.prefix() + path
	if !slices.Contains(query, op.server.RawQuery) {
		query = append(query, op.server.RawQuery)
	}
	if query = slices.DeleteFunc(query, func(s string) bool { return s == "" }); len(query) > 0 {
		address += "?" + strings.Join(query, "&")
	}
	return address
}

func (op *operation) prefix() string { return strings.TrimRight(op.server.EscapedPath(), "/") }

// climbs reports whether an escaped path has a dot segment, even for a server
// that decodes it before splitting it.
func climbs(escaped string) bool {
	plain, err := url.PathUnescape(escaped)
	segments := strings.FieldsFunc(plain, func(r rune) bool { return r == '/' || r == '\\' || r == ';' })
	return err != nil || slices.Contains(segments, "..") || slices.Contains(segments, ".")
}

func (op *operation) body(value json.RawMessage) []byte {
	if isJSON(op.bodyType) {
		return value
	}
	if op.bodyType != formType || rawjson.Kind(value) != '{' {
		return []byte(scalar(value))
	}
	var pairs []string
	for name, member := range rawjson.Members(value) {
		encoding := rawjson.Get(op.encoding, name)
		p := parameter{name: name, style: cmp.Or(field(encoding, "style"), "form")}
		explode := string(rawjson.Get(encoding, "explode"))
		p.explode = explode == "true" || explode == "" && p.style == "form"
		p.asJSON = rawjson.Kind(member) == '{' && explode == "" && field(encoding, "style") == ""
		pairs = append(pairs, p.encode(member, escape)...)
	}
	return []byte(strings.Join(pairs, "&"))
}

// result passes JSON on untouched, so that large integers keep their digits.
func result(resp httpclient.Response) (mounts.Result, error) {
	mediaType := bareType(resp.Header.Get("Content-Type"))
	kind, _, _ := strings.Cut(mediaType, "/")
	first := rawjson.Kind(resp.Body)
	switch {
	case len(resp.Body) == 0:
		return mounts.Result{}, nil
	case kind == "image" || kind == "audio":
		return mounts.Result{Media: []mounts.Media{{Type: kind, MIMEType: mediaType, Data: base64.StdEncoding.EncodeToString(resp.Body)}}}, nil
	case (isJSON(mediaType) || first == '{' || first == '[') && rawjson.Valid(resp.Body):
		return mounts.Result{Data: resp.Body}, nil
	case isJSON(mediaType):
		return mounts.Result{}, mounts.Failf(mounts.Upstream, "the API's answer is not valid JSON; try again")
	case utf8.Valid(resp.Body):
		return mounts.Result{Data: rawjson.Quote(string(resp.Body))}, nil
	}
	return mounts.Result{Data: rawjson.Quote(base64.StdEncoding.EncodeToString(resp.Body)), Hints: []string{"The answer was binary, and is given as base64."}}, nil
}
