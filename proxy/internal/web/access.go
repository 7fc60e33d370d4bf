package web

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

func hostname(host string) string { return (&url.URL{Host: host}).Hostname() }

func loopbackHost(host string) bool {
	name := hostname(host)
	ip, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || err == nil && ip.IsLoopback()
}

// hostAllowed stops a web page that has pointed its own name at this server.
// Off loopback the names are unknown unless listed, and tokens stop it instead.
func (h *handler) hostAllowed(host string) bool {
	if loopbackHost(host) || !h.loopback && len(h.AllowedHosts) == 0 {
		return true
	}
	return slices.ContainsFunc(h.AllowedHosts, func(allowed string) bool {
		return strings.EqualFold(allowed, host) || strings.EqualFold(allowed, hostname(host))
	})
}

// originAllowed admits the listed origins and the server's own loopback
// address. A page on another local port is as foreign as any.
func (h *handler) originAllowed(origin, host string) bool {
	if loopbackHost(host) && strings.EqualFold(origin, "http://"+host) {
		return true
	}
	return slices.ContainsFunc(h.AllowedOrigins, func(allowed string) bool {
		return strings.EqualFold(strings.TrimSuffix(allowed, "/"), origin)
	})
}

// share lets the page of an allowed origin read the response. It reports
// whether the request is a browser's preflight, which carries no token.
func share(w http.ResponseWriter, r *http.Request) (preflight bool) {
	header := w.Header()
	header.Set("Vary", "Origin")
	header.Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
	header.Set("Access-Control-Expose-Headers", "Mcp-Session-Id, Retry-After, WWW-Authenticate")
	if r.Method != http.MethodOptions {
		return false
	}
	header.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	return true
}

type ownerKey struct{}

func ownerOf(r *http.Request) string {
	owner, _ := r.Context().Value(ownerKey{}).(string)
	return owner
}

// authenticate returns the request with its owner, or answers 401.
func (h *handler) authenticate(w http.ResponseWriter, r *http.Request) (*http.Request, bool) {
	ctx, owner, ok := r.Context(), "", true
	token := ""
	if scheme, rest, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		token = strings.TrimSpace(rest)
	}
	if h.Authenticate != nil {
		ctx, owner, ok = h.Authenticate(ctx, token)
	}
	if ok {
		return r.WithContext(context.WithValue(ctx, ownerKey{}, owner)), true
	}
	challenge := `Bearer realm="mdcp"`
	if token != "" {
		challenge += `, error="invalid_token"`
	}
	w.Header().Set("WWW-Authenticate", challenge)
	refuse(w, http.StatusUnauthorized, "Send Authorization: Bearer TOKEN, with a token from the server's http.tokens.")
	return nil, false
}
