// Package fastsort speeds up sort and toSorted for comparators that subtract one
// key, such as (a, b) => b.x - a.x. It reads each key once, running no code of
// the program, and sorts in Go. Wherever that could give another outcome, goja
// sorts as it always does.
package fastsort

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/mdcp/mdcp/sandbox/internal/gojapeek"
	"github.com/mdcp/mdcp/sandbox/internal/jsonin"
	"github.com/mdcp/mdcp/sandbox/internal/source"
)

// minLength is about where parsing the comparator starts to pay.
const minLength = 32

type native = func(goja.FunctionCall) goja.Value

type sorter struct {
	rt     *goja.Runtime
	reader *jsonin.Reader
	script func() *source.Script
	// Taken before the program could replace them.
	toString, describe native
	pure               map[string]goja.Value
}

// Install replaces the two methods in a runtime that has run no program yet.
// script gives the program once it runs.
func Install(rt *goja.Runtime, reader *jsonin.Reader, script func() *source.Script) error {
	s, arrays := newSorter(rt, reader, script), rt.NewArray().Prototype()
	return cmp.Or(s.replace(arrays, "sort", true), s.replace(arrays, "toSorted", false))
}

func newSorter(rt *goja.Runtime, reader *jsonin.Reader, script func() *source.Script) *sorter {
	return &sorter{
		rt: rt, reader: reader, script: script,
		toString: method(rt.Get("parseFloat").ToObject(rt), "toString"),
		describe: method(rt.Get("Reflect").ToObject(rt), "getOwnPropertyDescriptor"),
		pure:     map[string]goja.Value{"Number": rt.Get("Number"), "parseFloat": rt.Get("parseFloat"), "Math.abs": rt.Get("Math").ToObject(rt).Get("abs")},
	}
}

func method(object *goja.Object, name string) native {
	function, _ := object.Get(name).Export().(native)
	return function
}

func (s *sorter) replace(arrays *goja.Object, name string, inPlace bool) error {
	original := method(arrays, name)
	function := s.rt.ToValue(func(call goja.FunctionCall) goja.Value {
		elements, ranks := s.rank(call.This, call.Argument(0))
		if ranks == nil {
			return original(s.keepingTies(call))
		}
		if inPlace {
			for i, r := range ranks {
				elements[i] = r.element
			}
			return call.This
		}
		items := make([]any, len(ranks))
		for i, r := range ranks {
			items[i] = r.element
		}
		return s.rt.NewArray(items...)
	}).ToObject(s.rt)
	return cmp.Or(
		function.DefineDataProperty("name", s.rt.ToValue(name), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE),
		function.DefineDataProperty("length", s.rt.ToValue(1), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE),
		arrays.DefineDataProperty(name, function, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE),
	)
}

// keepingTies makes a comparator's -0 a 0. goja takes -0 for "less", which would
// reverse the ties of a comparator such as -(a.x - b.x).
func (s *sorter) keepingTies(call goja.FunctionCall) goja.FunctionCall {
	if _, isFunction := goja.AssertFunction(call.Argument(0)); !isFunction {
		return call
	}
	compare, ok := call.Argument(0).Export().(native)
	if !ok {
		return call
	}
	zero := s.rt.ToValue(0)
	return goja.FunctionCall{This: call.This, Arguments: []goja.Value{s.rt.ToValue(func(pair goja.FunctionCall) goja.Value {
		if order := compare(pair).ToNumber(); order.ToFloat() != 0 {
			return order
		}
		return zero
	})}}
}

type ranked struct {
	key     float64
	place   int
	element goja.Value
}

// rank returns an array's storage and its elements in order, or nil to leave the sort to goja.
func (s *sorter) rank(this, compare goja.Value) ([]goja.Value, []ranked) {
	array, isObject := this.(*goja.Object)
	if _, isFunction := goja.AssertFunction(compare); !isObject || !isFunction {
		return nil, nil
	}
	elements := gojapeek.Elements(array)
	if len(elements) < minLength {
		return nil, nil
	}
	text := s.toString(goja.FunctionCall{This: compare}).String()
	comparator, ok := source.ParseComparator(text)
	if !ok || slices.ContainsFunc(source.Calls(comparator.Key), func(name string) bool { return !s.isBuiltIn(text, name) }) {
		return nil, nil
	}
	ranks := make([]ranked, len(elements))
	for i, element := range elements {
		key, ok := s.key(element, comparator.Key)
		if !ok {
			return nil, nil
		}
		if comparator.Descending {
			key = -key
		}
		ranks[i] = ranked{key, i, element}
	}
	slices.SortFunc(ranks, func(a, b ranked) int {
		if a.key < b.key {
			return -1
		} else if a.key > b.key {
			return 1
		}
		return a.place - b.place
	})
	return elements, ranks
}

// isBuiltIn reports whether path, within function, is surely the pure built-in of that name.
func (s *sorter) isBuiltIn(function, path string) bool {
	names := strings.Split(path, ".")
	if s.pure[path] == nil || !s.script().MeansGlobal(function, names[0]) {
		return false
	}
	object := s.rt.GlobalObject()
	for _, name := range names {
		if object.ExportType() == reflect.TypeFor[goja.Proxy]() {
			return false
		}
		descriptor, ok := s.describe(goja.FunctionCall{Arguments: []goja.Value{object, s.rt.ToValue(name)}}).(*goja.Object)
		if !ok {
			return false
		}
		value, _, _ := gojapeek.Own(descriptor, "value")
		if object, ok = value.(*goja.Object); !ok {
			return false
		}
	}
	return object == s.pure[path]
}
