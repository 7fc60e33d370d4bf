package profiles

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
)

const (
	storeVariable = "MDCP_STORE"
	minTokenBytes = 16
)

// readStore reads the address of a shared store, and guards its password.
func (l *loader) readStore(f field) string {
	mark := len(f.r.used)
	address := required(f, field.word)
	l.guarded = append(l.guarded, "PGPASSWORD", storeVariable)
	if address == "" {
		return ""
	}
	u, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(address, "postgres://") && !strings.HasPrefix(address, "postgresql://") {
		f.failf("should be a URL such as postgres://user:password@host/database, with the password percent-encoded")
		return ""
	}
	password, _ := u.User.Password()
	l.secrets.add(password)
	l.secrets.add(l.env["PGPASSWORD"])
	l.secrets.withinURL(address, false)
	for _, v := range f.r.used[mark:] {
		if _, rest := splitURL(address); password != "" && (v.value == password || strings.Contains(v.value, "://")) ||
			secretName(v.name) || strings.Contains(rest, "password=") {
			l.guarded = append(l.guarded, foldVariable(v.name))
		}
	}
	return address
}

func readExpose(f field) []string {
	names := required(f, field.texts)
	for _, name := range names {
		if mount, tool, _ := strings.Cut(name, "."); mount == "" || tool == "" {
			f.failf("should list tools with their mounts, such as [fs.read_file]")
		}
	}
	return names
}

// readHTTP reads the http section. It comes before the mounts are built, so
// that no token's variable reaches one.
func (l *loader) readHTTP(f field) {
	f.only("allowed_hosts", "allowed_origins", "tokens")
	h := &l.config.HTTP
	h.AllowedHosts = required(f.get("allowed_hosts"), field.texts)
	h.AllowedOrigins = required(f.get("allowed_origins"), field.texts)
	for _, name := range f.get("tokens").keys() {
		client := f.get("tokens").get(name)
		client.only("token", "profile")
		if strings.EqualFold(name, "local") {
			client.failf("this name stands for stdio and the command line; choose another")
		}
		if strings.TrimSpace(name) == "" || strings.ContainsFunc(name, unicode.IsControl) {
			client.failf("a token's name should be one line of text")
		}
		token := l.readToken(client.get("token"))
		if i := slices.IndexFunc(h.Clients, func(c Client) bool { return c.Token == token }); i >= 0 && token != "" {
			client.get("token").failf("is the same as the token of %q; give each its own", h.Clients[i].Name)
		}
		h.Clients = append(h.Clients, Client{Name: name, Token: token})
	}
}

// readToken returns "" for a token whose variable has no value, since only
// serving HTTP needs it.
func (l *loader) readToken(f field) string {
	own := f
	own.r = l.newReader()
	own.r.filled = true
	token := own.word()
	switch {
	case own.r.err != nil:
		if f.r.err == nil {
			f.r.err = own.r.err
		}
	case len(own.r.missing) > 0:
		l.warnf(f, "has no value; to serve HTTP, %s", strings.Join(own.r.missing, "; "))
	case len(token) < minTokenBytes || strings.ContainsFunc(token, func(c rune) bool { return c <= ' ' || c > '~' }):
		f.failf(`should be at least %d ASCII characters with no space; "openssl rand -hex 24" makes one`, minTokenBytes)
	}
	l.secrets.add(token)
	for _, v := range own.r.used {
		l.guarded = append(l.guarded, foldVariable(v.name))
	}
	return token
}

// limitClients gives each client that has a profile those of its mounts that load.
func (l *loader) limitClients(root field, entries map[string]*entry) {
	for i := range l.config.HTTP.Clients {
		client := &l.config.HTTP.Clients[i]
		choice := root.get("http").get("tokens").get(client.Name).get("profile")
		if choice.value == nil {
			continue
		}
		members, named := membersOf(choice, readProfiles(root.get("profiles"), entries))
		if !named { // A blank must not open every mount.
			choice.failf("is empty; name a profile, or remove the key to allow every mount")
		}
		client.Mounts = []string{}
		for _, spec := range l.config.Mounts {
			if slices.Contains(members, spec.Name) {
				client.Mounts = append(client.Mounts, spec.Name)
			}
		}
	}
}
