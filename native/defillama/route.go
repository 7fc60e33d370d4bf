package defillama

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/mounts/httpclient"
)

const paidHost = "https://pro-api.llama.fi"

// target returns the escaped path and query that follow the endpoint's section.
func (e *endpoint) target(given values) (string, error) {
	template, ok := e.template(given)
	if !ok {
		return "", mounts.BadArgumentf("give every argument of the path %s", template)
	}
	path := template
	var query []string
	for _, a := range e.args {
		value, ok := given[a.name]
		switch slot := "{" + a.name + "}"; {
		case !ok:
		case strings.Contains(template, slot):
			if strings.Trim(value, ". ") == "" {
				return "", mounts.BadArgumentf("%s: want a name, not %q", a.name, value)
			}
			path = strings.Replace(path, slot, url.PathEscape(value), 1)
		case strings.Contains(e.path, slot):
			return "", mounts.BadArgumentf("%s: needs the other arguments of the path %s", a.name, e.path)
		default:
			query = append(query, url.QueryEscape(a.name)+"="+url.QueryEscape(value))
		}
	}
	if query != nil {
		path += "?" + strings.Join(query, "&")
	}
	return path, nil
}

// template returns the first path whose arguments are all given, or else the last.
func (e *endpoint) template(given values) (template string, ok bool) {
	for _, template = range append([]string{e.path}, e.shorter...) {
		filled := 0
		for name := range given {
			filled += strings.Count(template, "{"+name+"}")
		}
		if filled == strings.Count(template, "{") {
			return template, true
		}
	}
	return template, false
}

// request routes a target as [Config] describes.
func (c Config) request(e *endpoint, paid bool, target string) httpclient.Request {
	req := httpclient.Request{Retry: true}
	for _, secret := range []string{c.APIKey, c.GatewayKey} {
		if secret != "" {
			req.Secrets = append(req.Secrets, secret)
		}
	}
	base := strings.TrimRight(c.BaseURL, "/")
	freeURL := "https://" + string(e.host) + ".llama.fi" + target
	switch {
	case base == "" && !paid && c.GatewayURL != "" && c.GatewayKey != "":
		separator := "?"
		if strings.Contains(c.GatewayURL, "?") {
			separator = "&"
		}
		req.URL = c.GatewayURL + separator + "url=" + url.QueryEscape(freeURL) +
			"&projectName=defillama_mcp&cacheDuration=" + e.gatewaySeconds()
		req.Header = http.Header{"X-Api-Key": {c.GatewayKey}}
	case c.APIKey != "" && e.host == "usage":
		// The one path that ends with the key.
		req.URL = cmp.Or(base, paidHost) + "/usage/" + url.PathEscape(c.APIKey)
	case c.APIKey != "":
		req.URL = cmp.Or(base, paidHost) + "/" + url.PathEscape(c.APIKey) + "/" + string(e.host) + target
	case base != "":
		req.URL = base + target
	default:
		req.URL = freeURL
	}
	return req
}

// gatewaySeconds is how long the gateway is asked to keep an answer.
func (e *endpoint) gatewaySeconds() string {
	switch {
	case strings.HasPrefix(e.name, "price."):
		return "300"
	case e.host == yieldsHost:
		return "1800"
	default:
		return "3600"
	}
}
