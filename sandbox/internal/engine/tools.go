package engine

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"github.com/mdcp/mdcp/sandbox/internal/wire"
)

// maxPathBytes is far more than any tool's name.
const maxPathBytes = 1024

// A tool proxy stands for a dotted path: reading a property lengthens the path,
// and calling sends it to the host. So a run costs the same however many tools
// there are, and only the host decides which names exist. The path "" is tools.

func (e *Engine) installTools() {
	e.target = e.rt.ToValue(func(goja.FunctionCall) goja.Value { return goja.Undefined() }).ToObject(e.rt)
	e.setGlobal("tools", e.newProxy("", e.rt.NewObject()))
}

func (e *Engine) installMounts(mounts []string) {
	e.mounts = mounts
	tools := e.rt.Get("tools").ToObject(e.rt)
	for _, mount := range mounts {
		e.setGlobal(mount, tools.Get(mount))
	}
}

func (e *Engine) newProxy(path string, target *goja.Object) *goja.Object {
	var children map[string]goja.Value
	get := func(_ *goja.Object, name string, _ goja.Value) goja.Value {
		if children[name] == nil {
			if children == nil {
				children = map[string]goja.Value{}
			}
			children[name] = e.property(path, name)
		}
		return children[name]
	}
	proxy := e.rt.ToValue(e.rt.NewProxy(target, &goja.ProxyTrapConfig{
		Get:    get,
		GetIdx: func(_ *goja.Object, index int, _ goja.Value) goja.Value { return get(nil, strconv.Itoa(index), nil) },
		GetSym: func(*goja.Object, *goja.Symbol, goja.Value) goja.Value { return goja.Undefined() },
		Has:    func(_ *goja.Object, name string) bool { return e.exists(path, name) },
		Apply:  func(_ *goja.Object, _ goja.Value, args []goja.Value) goja.Value { return e.apply(path, args) },
		Set: func(*goja.Object, string, goja.Value, goja.Value) bool {
			panic(e.rt.NewTypeError("%s is read-only. Call its tools, and keep values in variables of your own.", labelOf(path)))
		},
		DefineProperty:    func(*goja.Object, string, goja.PropertyDescriptor) bool { return false },
		PreventExtensions: func(*goja.Object) bool { return false },
		OwnKeys:           func(*goja.Object) *goja.Object { return e.rt.NewArray(e.keys(path)...) },
		GetOwnPropertyDescriptor: func(_ *goja.Object, name string) goja.PropertyDescriptor {
			if !e.exists(path, name) {
				return goja.PropertyDescriptor{}
			}
			return goja.PropertyDescriptor{Value: get(nil, name, nil), Enumerable: goja.FLAG_TRUE, Configurable: goja.FLAG_TRUE}
		},
	})).ToObject(e.rt)
	e.paths[proxy] = path
	return proxy
}

// property gives the names that the language itself looks up their usual
// meaning, unless a tool really has that name.
func (e *Engine) property(path, name string) goja.Value {
	switch name {
	case "then", "toJSON":
		if !e.exists(path, name) {
			return goja.Undefined()
		}
	case "toString", "valueOf":
		if !e.exists(path, name) {
			return e.rt.ToValue(func(goja.FunctionCall) goja.Value { return e.rt.ToValue(labelOf(path)) })
		}
	case "call", "apply", "bind", "hasOwnProperty":
		// On a mount, the first three are likelier to be tools that are yet to be listed.
		if (strings.Contains(path, ".") || name == "hasOwnProperty") && !e.exists(path, name) {
			return e.target.Get(name)
		}
	}
	if path = join(path, name); len(path) > maxPathBytes || path == "" {
		panic(e.rt.NewTypeError("no tool is named %q.", wire.Clip(path, 80)))
	}
	return e.newProxy(path, e.target)
}

func (e *Engine) apply(path string, args []goja.Value) goja.Value {
	if owner, ok := strings.CutSuffix(path, ".then"); ok && len(args) > 0 {
		if _, awaited := goja.AssertFunction(args[0]); awaited {
			panic(e.rt.NewTypeError("%s cannot be awaited or returned. Call one of its tools.", labelOf(owner)))
		}
	}
	return e.call(path, slices.Clone(args))
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

// below lists what follows path in the names of the tools beneath it.
func (e *Engine) below(path string) []string {
	if path == "" {
		return e.mounts
	}
	mount, prefix, nested := strings.Cut(path, ".")
	names, asked := e.names[mount]
	if !asked && slices.Contains(e.mounts, mount) {
		names = e.toolNames(mount)
		e.names[mount] = names
	}
	if !nested {
		return names
	}
	var rests []string
	for _, name := range names {
		if rest, ok := strings.CutPrefix(name, prefix+"."); ok {
			rests = append(rests, rest)
		}
	}
	return rests
}

func (e *Engine) exists(path, name string) bool {
	if mount, rest, dotted := strings.Cut(name, "."); path == "" && dotted {
		path, name = mount, rest
	}
	group := name + "."
	return slices.ContainsFunc(e.below(path), func(other string) bool { return other == name || strings.HasPrefix(other, group) })
}

func (e *Engine) keys(path string) []any {
	var keys []any
	seen := map[string]bool{}
	for _, name := range e.below(path) {
		if key, _, _ := strings.Cut(name, "."); !seen[key] {
			seen[key] = true
			keys = append(keys, key)
		}
	}
	return keys
}

// label returns the text that stands for a tool proxy, and "" for any other object.
func (e *Engine) label(object *goja.Object) string {
	if path, ok := e.paths[object]; ok {
		return labelOf(path)
	}
	return ""
}

func labelOf(path string) string {
	switch {
	case path == "":
		return "[tools]"
	case strings.Contains(path, "."):
		return "[tool " + path + "]"
	}
	return "[mount " + path + "]"
}
