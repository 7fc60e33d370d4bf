package child

import (
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
)

// baseVariables are the patterns, in upper case, of what every child gets:
// what a launcher needs to find its files and its registry, and no credential.
const baseVariables = `PATH HOME USER LOGNAME SHELL TERM TZ TMPDIR TMP TEMP LANG LANGUAGE LC_*
	XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_RUNTIME_DIR
	HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY NODE_USE_ENV_PROXY
	SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
	NPM_CONFIG_REGISTRY NPM_CONFIG_CACHE NPM_CONFIG_PREFIX NPM_CONFIG_USERCONFIG NPM_CONFIG_CAFILE
	NPM_CONFIG_PROXY NPM_CONFIG_HTTPS_PROXY NPM_CONFIG_NOPROXY
	PIP_INDEX_URL UV_INDEX_URL UV_DEFAULT_INDEX UV_CACHE_DIR NVM_DIR VOLTA_HOME ASDF_DATA_DIR
	APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) COMSPEC PATHEXT SYSTEMDRIVE SYSTEMROOT WINDIR
	HOMEDRIVE HOMEPATH USERNAME USERPROFILE PROCESSOR_ARCHITECTURE`

// variables is an environment. On Windows, where names have no case, its
// keys are in upper case.
type variables map[string]string

func (v variables) set(name, value string) {
	if runtime.GOOS == "windows" {
		name = strings.ToUpper(name)
	}
	v[name] = value
}

func (v variables) list() []string {
	list := make([]string, 0, len(v)) // never nil, which would inherit everything
	for name, value := range v {
		list = append(list, name+"="+value)
	}
	slices.Sort(list)
	return list
}

// environment picks the base and the passed variables from own, and lays the
// explicit ones over them.
func environment(own, pass []string, explicit map[string]string) (variables, error) {
	for _, pattern := range pass {
		if _, err := path.Match(pattern, ""); err != nil {
			return nil, fmt.Errorf("pass_env: %q is not a valid pattern; write one like RPC_URL_*", pattern)
		}
	}
	env, base := variables{}, strings.Fields(baseVariables)
	for _, entry := range own {
		name, value, _ := strings.Cut(entry, "=")
		if name != "" && (matchesAny(base, strings.ToUpper(name)) || matchesAny(pass, name)) {
			env.set(name, value)
		}
	}
	for name, value := range explicit {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			return nil, fmt.Errorf("env: %q cannot be set: a name cannot be empty or hold =, and nothing may hold NUL", name)
		}
		env.set(name, value)
	}
	return env, nil
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, err := path.Match(pattern, name)
		return ok && err == nil
	})
}
