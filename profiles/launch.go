package profiles

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/mounts/flatten"
	"github.com/mdcp/mdcp/mounts/openapi"
	"github.com/mdcp/mdcp/native/debank"
	"github.com/mdcp/mdcp/native/haiku"
)

// adapters are the wrappers that an entry can name, for upstreams that need code.
func adapters() map[string]func(mounts.Mount) mounts.Mount {
	return map[string]func(mounts.Mount) mounts.Mount{"debank": debank.Adapt, "haiku": haiku.Adapt}
}

// launchKeys are the keys that say how an upstream is reached.
func launchKeys() []string {
	return slices.Concat(commandKeys(), urlKeys(), []string{"openapi", "base_url", "expect"})
}

// kindOf returns the key that makes a launch what it is, and the keys that go with it.
func kindOf(f field) (kind string, keys []string) {
	switch {
	case f.get("command").set():
		return "command", commandKeys()
	case f.get("url").set():
		return "url", urlKeys()
	case f.get("openapi").set():
		return "openapi", apiKeys()
	}
	return "", nil
}

// readLaunch reads how an upstream is reached.
func (l *loader) readLaunch(e *entry, f field) {
	f.only(append(mountKeys(), "launch", "openapi", "base_url", "expect")...)
	if f.get("launch").set() {
		l.chooseLaunch(e, f)
	} else {
		l.readOneLaunch(e, f)
	}
	if launchesMDCP(e.launch) && l.readsSameFile(e.launch) {
		l.warnf(f, "skipped, because it launches mdcp with this same file")
		e.skipped = true
	}
}

func (l *loader) readOneLaunch(e *entry, f field) {
	kind, keys := kindOf(f)
	for _, key := range launchKeys() {
		if kind != "" && key != "expect" && !slices.Contains(keys, key) && f.get(key).set() {
			f.get(key).failf("does not go with %s; remove one of them", kind)
		}
	}
	switch {
	case kind == "command":
		l.readCommand(e, f)
	case kind == "url":
		e.launch.Transport = f.get("transport").choice("http", "sse")
		l.readURL(e, f.get("url"), f.get("headers"))
		e.launch.OAuth = l.readOAuth(f.get("oauth"))
	case kind == "openapi":
		l.readAPI(e, f)
	case !e.skipped:
		f.failf("needs a command or a url, or an openapi document")
	}
	l.checkExpected(f.get("expect"))
}

func (l *loader) readAPI(e *entry, f field) {
	document, base := f.get("openapi"), f.get("base_url")
	e.api = openapi.Config{Document: l.location(document), BaseURL: l.location(base), Headers: l.readHeaders(f.get("headers"))}
	if e.api.BaseURL != "" && !isWebURL(e.api.BaseURL) {
		unusable(base, "should be an http or https URL")
	}
	switch name := e.api.Document; {
	case isWebURL(name):
	case name == "" || strings.Contains(name, "://"):
		unusable(document, "should be a file, or an http or https URL")
	default:
		e.api.Document = l.env.resolve(name, f.r.workspace)
	}
}

// checkExpected takes a mount down if a variable holds none of its listed values.
func (l *loader) checkExpected(f field) {
	for _, name := range f.keys() {
		valid := f.get(name).texts()
		if len(valid) == 0 {
			f.get(name).failf("should list the values that the variable may hold")
		}
		value, _ := l.env.lookup(name)
		if value != "" && !slices.ContainsFunc(valid, func(v string) bool { return strings.EqualFold(v, value) }) {
			f.r.lacks(fmt.Sprintf("set %s to one of %s", name, strings.Join(valid, ", ")))
		}
	}
}

// chooseLaunch takes the first alternative whose variables are all set, even
// if it is unusable: a mistyped address must not lead to another upstream. It
// reads them all, to find every mistake and every secret.
func (l *loader) chooseLaunch(e *entry, f field) {
	if kind, _ := kindOf(f); kind != "" {
		f.get(kind).failf("does not go with launch; move it into the list")
	}
	alternatives := f.get("launch").items()
	if len(alternatives) == 0 {
		f.get("launch").failf("should list at least one command, url or openapi")
	}
	var ways []string
	chosen := false
	for _, alternative := range alternatives {
		alternative.only(launchKeys()...)
		r := l.newReader()
		r.filled = true
		var trial entry
		l.readOneLaunch(&trial, field{r, alternative.key, overlay(alternative, f)})
		if f.r.err == nil {
			f.r.err = r.err
		}
		f.r.used = append(f.r.used, r.used...)
		if len(r.unset) > 0 || chosen {
			ways = append(ways, strings.Join(r.unset, " and "))
			l.secrets.inLaunch(trial.launch, l.env)
			continue
		}
		chosen, e.launch, e.api = true, trial.launch, trial.api
		f.r.missing = append(f.r.missing, r.missing...)
	}
	if !chosen {
		slices.SortStableFunc(ways, func(a, b string) int { return strings.Count(a, " ") - strings.Count(b, " ") })
		f.r.lacks("set " + strings.Join(slices.Compact(ways), ", or ") + " in mdcp's environment")
	}
}

// overlay lays over an alternative those of its entry's keys that go with it.
func overlay(alternative, entry field) table {
	merged := table{}
	for _, key := range alternative.keys() {
		merged[key] = alternative.get(key).value
	}
	_, keys := kindOf(alternative)
	for _, key := range append(keys, "expect") {
		over := entry.get(key)
		under, _ := merged[key].(table)
		if more, ok := over.value.(table); ok && under != nil {
			under = maps.Clone(under)
			maps.Copy(under, more)
			merged[key] = under
		} else if over.set() {
			merged[key] = over.value
		}
	}
	return merged
}

// build makes an upstream's mount, inside its wrappers.
func (l *loader) build(e *entry) mounts.Mount {
	var m mounts.Mount
	if e.api.Document != "" {
		m = openapi.New(e.api)
	} else {
		launch := e.launch
		launch.PassEnv = l.withoutOwnSecrets(launch.PassEnv)
		m = l.connect(launch)
	}
	if e.flatten {
		m = flatten.New(m)
	}
	if adapt := adapters()[e.adapter]; adapt != nil {
		m = adapt(m)
	}
	return m
}

// ownSecrets are the variables that hold the keys of mdcp's built-ins.
func ownSecrets() []string {
	return []string{
		"PRIVATE_KEY", "WALLET_PRIVATE_KEY", "HEDERA_OPERATOR_KEY", "HEDERA_KEYSTORE_PASSWORD", "KEYSTORE_PASSWORD", "UNISWAP_API_KEY",
		"DEBANK_API_KEY", "DEFILLAMA_API_KEY", "GATEWAY_API_KEY", "HAIKU_API_KEY", "IQ_GATEWAY_KEY",
	}
}

// withoutOwnSecrets replaces each pattern that could match one of mdcp's own
// secrets with the other variables that it matches.
func (l *loader) withoutOwnSecrets(passEnv []string) []string {
	var safe []string
	own := append(ownSecrets(), l.guarded...)
	for _, pattern := range passEnv {
		matches := func(name string) bool { return passes([]string{pattern}, name) }
		if foldVariable(pattern) == storeVariable {
			continue
		}
		if !isPattern(pattern) || !slices.ContainsFunc(own, matches) {
			safe = append(safe, pattern)
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(l.env)) {
			if matches(name) && !isPattern(name) && !slices.Contains(own, name) {
				safe = append(safe, name)
			}
		}
	}
	return safe
}
