package openapi

import (
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/mdcp/mdcp/internal/near"
	"github.com/mdcp/mdcp/internal/rawjson"
	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/mounts/httpclient"
)

// hasNextLink reports whether a response holds the URL of its next page.
func (d *document) hasNextLink(schema json.RawMessage, parent string, depth int) bool {
	if depth > 3 {
		return false
	}
	schema = d.resolve(schema)
	for name, property := range rawjson.Members(rawjson.Get(schema, "properties")) {
		switch name = strings.TrimPrefix(near.Fold(name), "@odata"); name {
		case "nexturl", "nexturi", "nextlink", "nextpageurl", "nextpageuri":
			return true
		case "next":
			if parent == "links" || parent == "paging" || strings.HasPrefix(field(d.resolve(property), "format"), "ur") {
				return true
			}
		case "links", "paging", "pagination", "meta":
			if d.hasNextLink(property, name, depth+1) {
				return true
			}
		}
	}
	return slices.ContainsFunc(slices.Collect(rawjson.Elements(rawjson.Get(schema, "allOf"))), func(part json.RawMessage) bool {
		return d.hasNextLink(part, parent, depth+1)
	})
}

func (b *builder) addPager() {
	b.pager = b.names.claim("next")
	b.catalog.Guide = "Lists come in pages. While a page has a next link, such as page.links.next, pass it to this mount's " + b.pager + "(link) for the following page."
	b.catalog.Tools = append(b.catalog.Tools, mounts.Tool{
		Name:        b.pager,
		Description: "Fetch the next page of a list, given the link in the last one, such as page.links.next.",
		Input:       json.RawMessage(`{"type":"object","properties":{"link":{"type":"string"}},"required":["link"],"additionalProperties":false,"x-positional":["link"]}`),
		Effect:      mounts.View,
	})
}

// follow returns the request for a link to one of the document's GET
// operations. The origin always comes from the operation, never from the link.
func (a *api) follow(link string) (httpclient.Request, error) {
	var best *operation
	var bestPath string
	u, err := url.Parse(link)
	if err == nil && u.User == nil && u.Path != "" && !climbs(u.EscapedPath()) {
		for _, op := range a.gets {
			if path, ok := op.match(u); ok && (best == nil || strings.Count(op.path, "{") < strings.Count(best.path, "{")) {
				best, bestPath = op, path
			}
		}
	}
	if best == nil {
		return httpclient.Request{}, mounts.BadArgumentf("link is not a page of this API; pass a result's next link unchanged, and stop when it is null")
	}
	req := best.blank()
	req.URL = best.url(bestPath, strings.Split(strings.ReplaceAll(u.RawQuery, " ", "%20"), "&"))
	return req, nil
}

// match returns a link's path below the server if it is this operation's. A
// relative link may lack the server's prefix, as it does behind a gateway.
func (op *operation) match(link *url.URL) (string, bool) {
	absolute := link.Scheme != "" || link.Host != ""
	if absolute && !sameOrigin(link, op.server) {
		return "", false
	}
	path := "/" + strings.TrimPrefix(link.EscapedPath(), "/")
	if below, ok := strings.CutPrefix(path, op.prefix()); ok && fits(op.path, below) {
		return below, true
	}
	return path, !absolute && fits(op.path, path)
}

func fits(template, path string) bool {
	return slices.EqualFunc(strings.Split(template, "/"), strings.Split(path, "/"), func(want, got string) bool {
		if !strings.Contains(want, "{") {
			return want == got
		}
		literals := placeholder().Split(want, -1)
		for i := range literals {
			literals[i] = regexp.QuoteMeta(literals[i])
		}
		ok, err := regexp.MatchString("^"+strings.Join(literals, ".+")+"$", got)
		return err == nil && ok
	})
}

func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host) }
