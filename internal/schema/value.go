package schema

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is the deepest nesting that Parse accepts.
const MaxDepth = 512

// MaxValues is the most values that Parse accepts, which bounds its memory.
const MaxValues = 250_000

// ErrTooLarge says that a document has more than MaxValues values.
var ErrTooLarge = errors.New("too many JSON values")

// indexFrom is the size from which an object is looked up by a map.
const indexFrom = 12

// Kind is a JSON type, spelt as JSON Schema spells it.
type Kind string

// The kinds. Only a schema says Integer: a Value is a Number.
const (
	Null    Kind = "null"
	Boolean Kind = "boolean"
	Number  Kind = "number"
	Integer Kind = "integer"
	String  Kind = "string"
	Array   Kind = "array"
	Object  Kind = "object"
)

// Value is parsed JSON that keeps its order, its digits and its place in the
// document. Its lookups accept a nil receiver, which stands for "absent".
type Value struct {
	Kind   Kind
	Raw    []byte   // as written
	Text   string   // a string's content, or another scalar as written
	Items  []*Value // an array's elements or an object's members
	Parent *Value
	Key    string // its name, in an object
	Index  int    // its position in Parent.Items

	byKey map[string]*Value
}

// Parse reads one JSON value. The result refers to data.
func Parse(data []byte) (*Value, error) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	v, err := (&parser{dec: dec, data: data}).value()
	if err != nil {
		return nil, err
	}
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows the JSON value")
	}
	return v, nil
}

type parser struct {
	dec   *jsontext.Decoder
	data  []byte
	count int
}

func (p *parser) value() (*Value, error) {
	if p.count++; p.count > MaxValues {
		return nil, ErrTooLarge
	}
	dec := p.dec
	before := dec.InputOffset()
	token, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	v := &Value{}
	switch token.Kind() {
	case '{':
		v.Kind = Object
	case '[':
		v.Kind = Array
	case '"':
		v.Kind = String
	case '0':
		v.Kind = Number
	case 'n':
		v.Kind = Null
	default:
		v.Kind = Boolean
	}
	if v.Kind != Object && v.Kind != Array {
		v.Text = token.String()
	} else if err := p.items(v); err != nil {
		return nil, err
	}
	v.Raw = bytes.TrimLeft(p.data[before:dec.InputOffset()], " \t\r\n,:")
	return v, nil
}

func (p *parser) items(v *Value) error {
	dec := p.dec
	if dec.StackDepth() > MaxDepth {
		return fmt.Errorf("nested more than %d levels deep", MaxDepth)
	}
	for next := dec.PeekKind(); next != '}' && next != ']'; next = dec.PeekKind() {
		var key string
		if v.Kind == Object {
			name, err := dec.ReadToken()
			if err != nil {
				return err
			}
			key = name.String()
		}
		item, err := p.value()
		if err != nil {
			return err
		}
		item.Parent, item.Key, item.Index = v, key, len(v.Items)
		v.Items = append(v.Items, item)
	}
	if v.Kind == Object && len(v.Items) >= indexFrom {
		v.byKey = make(map[string]*Value, len(v.Items))
		for _, item := range v.Items {
			v.byKey[item.Key] = item
		}
	}
	_, err := dec.ReadToken()
	return err
}

// Is reports whether v is present and of the given kind.
func (v *Value) Is(kind Kind) bool { return v != nil && v.Kind == kind }

// Get returns an object's member, the last if the name repeats, or nil.
func (v *Value) Get(key string) *Value {
	if !v.Is(Object) {
		return nil
	}
	if v.byKey != nil {
		return v.byKey[key]
	}
	for _, item := range slices.Backward(v.Items) {
		if item.Key == key {
			return item
		}
	}
	return nil
}

// Float returns the finite float64 nearest to a number.
func (v *Value) Float() float64 {
	f, _ := strconv.ParseFloat(v.Text, 64) // the only error is overflow, which gives an infinity
	return max(-math.MaxFloat64, min(f, math.MaxFloat64))
}

// IsBig reports whether v is written as an integer that a float64 may round.
func (v *Value) IsBig() bool {
	return v.Is(Number) && math.Abs(v.Float()) >= 1<<53 && !strings.ContainsAny(v.Text, ".eE")
}

func (v *Value) isTrue() bool { return v.Is(Boolean) && v.Text == "true" }

func (v *Value) number() *Value {
	if v.Is(Number) {
		return v
	}
	return nil
}

func (v *Value) str() string {
	if v.Is(String) {
		return v.Text
	}
	return ""
}

func (v *Value) elements() []*Value {
	if v.Is(Array) {
		return v.Items
	}
	return nil
}

// members returns an object's members, each name once.
func (v *Value) members() []*Value {
	if !v.Is(Object) {
		return nil
	}
	members := make([]*Value, 0, len(v.Items))
	for _, item := range v.Items {
		if v.Get(item.Key) == item {
			members = append(members, item)
		}
	}
	return members
}

// names returns the distinct strings in an array.
func (v *Value) names() []string {
	var names []string
	seen := map[string]bool{}
	for _, item := range v.elements() {
		if item.Kind == String && !seen[item.Text] {
			seen[item.Text] = true
			names = append(names, item.Text)
		}
	}
	return names
}
