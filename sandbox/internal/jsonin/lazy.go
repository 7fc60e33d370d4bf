package jsonin

import (
	"reflect"

	"github.com/dop251/goja"

	"github.com/mdcp/mdcp/sandbox/internal/gojapeek"
)

const (
	// lazyBytes is the size above which a text is indexed.
	lazyBytes = 32 << 10
	// keptBytes is the size above which a string or number is decoded only once.
	keptBytes = 128
	// hotReads is about how many lazy reads cost as much as decoding the whole object.
	hotReads = 100
)

type native = func(goja.FunctionCall) goja.Value

// A Reader reads JSON into one runtime, lazily where it is large.
type Reader struct {
	rt        *goja.Runtime
	lazyBytes int
	// Taken before the program could replace them.
	proxy    goja.Value
	has, get native
	objects  *goja.Object // Object.prototype
	arrays   *goja.Object // Array.prototype

	// trap is the one get trap, and reading the row for which goja last asked for it.
	trap    goja.Value
	reading *row
}

// NewReader returns a reader for a runtime that has run no program yet.
func NewReader(rt *goja.Runtime) *Reader {
	r := &Reader{rt: rt, lazyBytes: lazyBytes, proxy: rt.Get("Proxy"), objects: rt.NewObject().Prototype(), arrays: rt.NewArray().Prototype()}
	reflection := rt.Get("Reflect").ToObject(rt)
	r.has, _ = reflection.Get("has").Export().(native)
	r.get, _ = reflection.Get("get").Export().(native)
	return r
}

// Read is [Decode], except that it may keep data, which must not change afterwards.
func (r *Reader) Read(data []byte) (goja.Value, error) {
	if len(data) <= r.lazyBytes || len(data) >= int(isArray) {
		return Decode(r.rt, data)
	}
	x, root, ok := index(data)
	if !ok {
		return Decode(r.rt, data) // It has the words for what is wrong.
	}
	if r.trap == nil {
		r.trap = r.rt.ToValue(r.read)
	}
	doc := &document{reader: r, decoder: decoder{rt: r.rt, data: data}, tape: x.tape, shapes: x.shapes}
	return doc.at(root), nil
}

// IsObjectPrototype reports whether object is Object.prototype.
func (r *Reader) IsObjectPrototype(object *goja.Object) bool { return object == r.objects }

// Inherits reports whether plain objects inherit a property.
func (r *Reader) Inherits(name string) bool { return r.holds(r.objects, r.rt.ToValue(name)) }

func (r *Reader) holds(object, key goja.Value) bool {
	return r.has(goja.FunctionCall{Arguments: []goja.Value{object, key}}).ToBoolean()
}

// read is the get trap. Like an ordinary object, it gives goja nil for a missing property.
func (r *Reader) read(call goja.FunctionCall) goja.Value {
	key := call.Arguments[1]
	if name, ok := key.(goja.String); ok {
		if value := r.reading.own(name.String()); value != nil {
			return value
		}
	}
	if !r.holds(r.objects, key) {
		return nil
	}
	return r.get(call)
}

// A document is a valid text and its index.
type document struct {
	reader  *Reader
	decoder decoder
	tape    []slot
	shapes  []*shape
}

// record returns the slots of an indexed container, and its shape unless it is an array.
func (d *document) record(s slot) ([]slot, *shape) {
	head, rest := d.tape[s&^indexed], d.tape[s&^indexed+1:]
	if head&isArray != 0 {
		return rest[:head&^isArray], nil
	}
	return rest[:d.shapes[head].size], d.shapes[head]
}

// at makes a new value for a slot.
func (d *document) at(s slot) goja.Value {
	rt := d.reader.rt
	if s&indexed == 0 {
		d.decoder.pos = int(s)
		return must(d.decoder.value(0))
	}
	slots, keys := d.record(s)
	if keys != nil {
		w := &row{doc: d, slot: s, target: rt.NewObject()}
		w.object = must(rt.New(d.reader.proxy, w.target, rt.NewDynamicObject(w)))
		return w.object
	}
	items := make([]any, len(slots))
	for i, item := range slots {
		items[i] = d.at(item)
	}
	return rt.NewArray(items...)
}

// must passes on an interrupt or a stack overflow, as goja expects of native code.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A table is what the rows of one shape share.
type table struct {
	keys     []string
	position map[string]int // of the last member with each key
	// verbatim is set if JavaScript lists these keys just as the text does.
	verbatim bool
}

func (s *shape) lookup() *table {
	if s.table == nil {
		t := &table{keys: make([]string, s.size), position: make(map[string]int, s.size), verbatim: true}
		for at := s; at.size > 0; at = at.parent {
			_, repeated := t.position[at.key]
			if t.keys[at.size-1] = at.key; !repeated {
				t.position[at.key] = at.size - 1
			}
			t.verbatim = t.verbatim && !repeated && skipDigits([]byte(at.key), 0) != len(at.key)
		}
		s.table = t
	}
	return s.table
}

// A row is an object that has only been read so far. It is the handler of the
// proxy that stands for the object, so it hears of each operation beforehand,
// when goja looks for a trap.
type row struct {
	doc            *document // nil once filled
	slot           slot
	reads          uint32
	object, target *goja.Object
	kept           *kept
}

// kept lists the members that must not be decoded twice.
type kept struct {
	slot  slot
	value goja.Value
	next  *kept
}

// Get offers a trap for reads. For anything else, or once the row is read often,
// it fills the row in and offers none, so that goja itself performs the
// operation, on an ordinary object.
func (w *row) Get(trap string) goja.Value {
	if w.doc != nil {
		if w.reads++; trap == "get" && w.reads <= hotReads {
			w.doc.reader.reading = w
			return w.doc.reader.trap
		}
		rt := w.doc.reader.rt
		w.fill()
		if trap == "set" {
			// goja goes on to assign to the target, and mishandles a receiver that
			// shares the target's properties. A bare proxy sends it to the object.
			*w.target = *rt.ToValue(rt.NewProxy(w.object, &goja.ProxyTrapConfig{})).ToObject(rt)
		}
	}
	return goja.Undefined()
}

func (*row) Set(string, goja.Value) bool { return false }
func (*row) Has(string) bool             { return false }
func (*row) Delete(string) bool          { return false }
func (*row) Keys() []string              { return nil }

func (w *row) own(name string) goja.Value {
	slots, keys := w.doc.record(w.slot)
	if i, ok := keys.lookup().position[name]; ok {
		return w.member(slots[i])
	}
	return nil
}

func (w *row) member(s slot) goja.Value {
	for k := w.kept; k != nil; k = k.next {
		if k.slot == s {
			return k.value
		}
	}
	value := w.doc.at(s)
	if _, isObject := value.(*goja.Object); isObject || w.doc.decoder.pos-int(s) > keptBytes {
		w.kept = &kept{s, value, w.kept}
	}
	return value
}

func (w *row) fill() {
	slots, keys := w.doc.record(w.slot)
	gojapeek.Fill(w.target, keys.lookup().keys, func(i int) goja.Value { return w.member(slots[i]) })
	gojapeek.Become(w.object, w.target)
	w.doc, w.kept = nil, nil
}

// rowOf returns nil unless object is still lazy.
func rowOf(object *goja.Object) *row {
	if object.ExportType() != reflect.TypeFor[goja.Proxy]() {
		return nil
	}
	proxy, _ := object.Export().(goja.Proxy)
	handler := proxy.Handler()
	if handler == nil || handler.ExportType() != reflect.TypeFor[*row]() {
		return nil
	}
	w, _ := handler.Export().(*row)
	return w
}

// Own returns a lazy object's own property, or nil if it has none. Such an
// object has only plain data, and inherits from Object.prototype.
func Own(object *goja.Object, name string) (value goja.Value, lazy bool) {
	if w := rowOf(object); w != nil {
		return w.own(name), true
	}
	return nil, false
}
