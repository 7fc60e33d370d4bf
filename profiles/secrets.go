package profiles

import (
	"cmp"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mdcp/mdcp/mounts/mcpclient"
)

// minSecretBytes keeps out values so short that redacting them would mangle results.
const minSecretBytes = 8

// A secretSet collects the values to redact. It errs on neither side lightly: a
// missed secret leaks, and a false one corrupts every result that holds it.
type secretSet map[string]bool

type secretPatterns struct {
	word, secretWord, openWord, aboutSecret, url, scheme, pair, path, base64, plain, key, random, version *regexp.Regexp
}

var patterns = sync.OnceValue(func() secretPatterns {
	re := regexp.MustCompile
	return secretPatterns{
		word:       re(`[A-Z]+[a-z]*|[a-z]+|[0-9]+`),
		secretWord: re(`(key|token|secret|password|passwd|passphrase|cookie|credential|mnemonic|auth|authorization|authentication)s?$|^(pass|pwd|pat|pk|jwt|bearer|seed|creds|sig|signature)$`),
		// The last word of a name such as TOKEN_ADDRESS or AUTH_MODE.
		openWord:    re(`^(public|sort|partition|foreign)$`),
		aboutSecret: re(`^(file|path|dir|url|uri|endpoint|host|domain|address|addresses|type|mode|method|provider|name|user|username|email|scope|scopes|symbol|limit|ttl|enabled)$`),
		url:         re(`[a-zA-Z][a-zA-Z0-9+.-]*://[^\s"']+`),
		scheme:      re(`(?i)\b(?:bearer|basic) +([\w.~+/=:|-]+)|^(?:token|apikey) +(\S+)$`),
		pair:        re(`([\w-]+)["']?(?:=|: *)["']?([^\s"';&]+)`),
		path:        re(`^(/|~[/\\]|\.\.?[/\\]|[A-Za-z]:[/\\])|^[\w/.-]+\.(json|pem|key|txt|ya?ml)$`),
		base64:      re(`^[A-Za-z0-9+/]{32,}=*$`),
		// A host, a media type or a date.
		plain:   re(`^(localhost|[\d.]+|([a-z0-9-]+\.)+[a-z]{2,12}):\d+$|^(localhost|\d+(\.\d+){3}|([a-z0-9-]+\.)+[a-z]{2,12}|\d{4}-\d\d-\d\d)$|^(application|text|image|audio|multipart)/`),
		key:     re(`^[\w=-]{16,}$`),
		random:  re(`[A-Za-z0-9]{12,}`),
		version: re(`^v\d+$`),
	}
})

// list returns the secrets, the longest first, so that none hides part of another.
func (s secretSet) list() []string {
	return slices.SortedFunc(maps.Keys(s), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
}

func (s secretSet) add(value string) {
	if value = strings.TrimSpace(value); len(value) >= minSecretBytes {
		s[value] = true
	}
}

// addEncoded adds a part of a URL, both as written and as a server reads it.
func (s secretSet) addEncoded(value string) {
	s.add(value)
	if decoded, err := url.PathUnescape(value); err == nil {
		s.add(decoded)
	}
}

// addKey adds a private key, which may be printed without its prefix, and in lower case.
func (s secretSet) addKey(key string) {
	digits := strings.TrimPrefix(strings.TrimSpace(key), "0x")
	s.add(key)
	s.add(digits)
	s.add(strings.ToLower(digits))
}

// addRPC adds the keys in a node's URL and, if there are any, the whole of it.
func (s secretSet) addRPC(address string) {
	keys := secretSet{}
	if keys.named("rpc", address); len(keys) > 0 {
		maps.Copy(s, keys)
		s.add(address)
	}
}

func (s secretSet) inLaunch(c mcpclient.Config, env environ) {
	for name, value := range c.Env {
		s.named(name, value)
	}
	for name, value := range env {
		if len(c.PassEnv) > 0 && passes(c.PassEnv, name) {
			s.named(name, value)
		}
	}
	for i, arg := range c.Args {
		flag := ""
		if name, value, ok := strings.Cut(arg, "="); ok && !strings.ContainsAny(name, " /") {
			s.named(name, value)
		}
		if i > 0 && strings.HasPrefix(c.Args[i-1], "-") && !strings.Contains(c.Args[i-1], "=") && !strings.HasPrefix(arg, "--") {
			flag = c.Args[i-1]
		}
		s.named(flag, arg)
	}
}

func passes(passEnv []string, name string) bool {
	return slices.ContainsFunc(passEnv, func(pattern string) bool {
		matched, _ := path.Match(foldVariable(pattern), name)
		return matched
	})
}

// named adds a value whose name says that it is secret, and the secrets within
// any value: in URLs, after Bearer, and in name=value pairs.
func (s secretSet) named(name, value string) {
	if len(value) < minSecretBytes {
		return
	}
	p := patterns()
	if secretName(name) && !isLocation(value) {
		s.add(value)
	}
	for _, address := range p.url.FindAllString(value, -1) {
		s.withinURL(address, strings.Contains(strings.ToLower(name), "rpc"))
	}
	for _, match := range p.scheme.FindAllStringSubmatch(value, -1) {
		if token := match[1] + match[2]; secretName(name) || strings.ContainsAny(token, "0123456789_-=") || len(token) >= 16 {
			s.add(token)
		}
	}
	cookies := strings.Contains(strings.ToLower(name), "cookie")
	for _, match := range p.pair.FindAllStringSubmatch(p.url.ReplaceAllString(value, ""), -1) {
		if (cookies || secretName(match[1])) && !isLocation(match[2]) {
			s.add(match[2])
		}
	}
}

// unlessInnocent adds a value that is secret by its place, not by its name.
func (s secretSet) unlessInnocent(value string) {
	if !isLocation(value) && !patterns().plain.MatchString(value) {
		s.add(value)
	}
}

// inURL adds a variable's value if it went into any part of a URL but the host.
func (s secretSet) inURL(address, value string) {
	if userinfo, rest := splitURL(address); strings.Contains(userinfo, value) || strings.Contains(rest, value) {
		s.unlessInnocent(value)
	}
}

// splitURL returns what comes before and after a URL's host. Unlike url.Parse
// it keeps the spelling, and copes with a password that was not escaped.
func splitURL(address string) (userinfo, rest string) {
	_, authority, _ := strings.Cut(address, "://")
	if i := strings.IndexAny(authority, "/?"); i >= 0 {
		authority, rest = authority[:i], authority[i:]
	}
	return authority[:max(0, strings.LastIndexByte(authority, '@'))], rest
}

func (s secretSet) withinURL(address string, rpc bool) {
	p := patterns()
	userinfo, rest := splitURL(address)
	if user, password, _ := strings.Cut(userinfo, ":"); password != "" {
		s.addEncoded(password)
	} else if looksRandom(user) {
		s.addEncoded(user)
	}
	rest, _, _ = strings.Cut(rest, "#")
	route, query, _ := strings.Cut(rest, "?")
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(pair, "="); secretName(name) {
			s.addEncoded(value)
		}
	}
	previous := ""
	for segment := range strings.SplitSeq(route, "/") {
		public := previous == "id" || strings.HasPrefix(segment, "0x") // a subgraph, an address
		likely := (rpc || p.version.MatchString(previous)) && p.key.MatchString(segment) && strings.Trim(segment, "abcdefghijklmnopqrstuvwxyz-_") != ""
		if !public && (likely || looksRandom(segment)) {
			s.add(segment)
		}
		previous = segment
	}
}

func looksRandom(text string) bool {
	p := patterns()
	return p.key.MatchString(text) && slices.ContainsFunc(p.random.FindAllString(text, -1), func(run string) bool {
		return len(words(run)) >= 5 && strings.ContainsAny(run, "0123456789")
	})
}

// words splits a name at separators, digits and changes of case.
func words(name string) []string { return patterns().word.FindAllString(name, -1) }

func secretName(name string) bool {
	p, parts := patterns(), words(name)
	for i, part := range parts {
		parts[i] = strings.ToLower(part)
	}
	if len(parts) == 0 || p.aboutSecret.MatchString(parts[len(parts)-1]) || parts[0] == "no" || slices.ContainsFunc(parts, p.openWord.MatchString) {
		return false
	}
	return slices.ContainsFunc(parts, p.secretWord.MatchString)
}

// isLocation reports whether a value is a path or a URL. A key in base64 may
// also start with a slash.
func isLocation(value string) bool {
	p := patterns()
	if at := p.url.FindStringIndex(value); at != nil && at[0] == 0 {
		return true
	}
	return p.path.MatchString(value) && (!p.base64.MatchString(value) || len(words(value)) < len(value)/3)
}
