package fastsort

import (
	"math"

	"github.com/dop251/goja"

	"github.com/mdcp/mdcp/sandbox/internal/gojapeek"
	"github.com/mdcp/mdcp/sandbox/internal/jsonin"
	"github.com/mdcp/mdcp/sandbox/internal/source"
)

// key refuses what does not subtract into a consistent order: NaN, an infinity,
// and -0, since goja takes a difference of -0 for "less".
func (s *sorter) key(element goja.Value, steps []source.Step) (float64, bool) {
	if element == nil || goja.IsUndefined(element) { // A comparator is never shown these.
		return 0, false
	}
	key, ok := number(s.follow(element, steps))
	return key, ok && !math.IsNaN(key) && !math.IsInf(key, 0) && !isMinusZero(key)
}

func isMinusZero(n float64) bool { return n == 0 && math.Signbit(n) }

// follow returns nil where a step could throw or be noticed.
func (s *sorter) follow(element goja.Value, steps []source.Step) goja.Value {
	value, skipping := element, false
	for _, step := range steps {
		nullish := goja.IsUndefined(value) || goja.IsNull(value)
		switch {
		case step.Kind == source.ChainEnd:
			skipping = false
		case skipping:
		case step.Kind == source.Optional && nullish:
			value, skipping = goja.Undefined(), true
		case step.Kind == source.Constant, step.Kind == source.IfNullish && nullish, step.Kind == source.IfFalsy && !value.ToBoolean():
			value = s.rt.ToValue(step.Number)
		case step.Kind == source.Property:
			value = s.property(value, step.Name)
		case step.Kind == source.Call:
			value = s.call(step.Name, value)
		case step.Kind == source.Arithmetic:
			value = s.compute(value, step.Name, s.follow(element, step.Operand))
		}
		if value == nil {
			return nil
		}
	}
	return value
}

// compute returns nil for what is not arithmetic on numbers, and for -0, where goja's integers part from floats.
func (s *sorter) compute(left goja.Value, operator string, right goja.Value) goja.Value {
	x, leftFits := number(left)
	y, rightFits := number(right)
	if !leftFits || !rightFits || operator == "+" && (goja.IsString(left) || goja.IsString(right)) {
		return nil
	}
	switch operator {
	case "+":
		x += y
	case "-":
		x -= y
	case "*":
		x *= y
	default:
		x /= y
	}
	if isMinusZero(x) {
		return nil
	}
	return s.rt.ToValue(x)
}

// number converts a value as arithmetic would, unless that could throw or be noticed.
func number(value goja.Value) (float64, bool) {
	if value == nil || !isInert(value) || goja.IsBigInt(value) {
		return 0, false
	}
	return value.ToNumber().ToFloat(), true
}

// isInert reports whether value converts without running the program's code.
func isInert(value goja.Value) bool {
	switch value.(type) {
	case *goja.Object, *goja.Symbol:
		return false
	}
	return true
}

// call returns nil where a call could throw or be noticed.
func (s *sorter) call(name string, argument goja.Value) goja.Value {
	if !isInert(argument) || goja.IsBigInt(argument) && name == "Math.abs" {
		return nil
	}
	function, _ := goja.AssertFunction(s.pure[name])
	result, err := function(goja.Undefined(), argument)
	if err != nil {
		panic(err) // An interrupt or a stack overflow.
	}
	return result
}

// property returns nil where a read could throw or be noticed.
func (s *sorter) property(of goja.Value, name string) goja.Value {
	object, ok := of.(*goja.Object)
	if !ok {
		return nil
	}
	value, lazy := jsonin.Own(object, name)
	if !lazy {
		var prototype *goja.Object
		if value, prototype, ok = gojapeek.Own(object, name); !ok {
			return s.element(object, name)
		}
		if value == nil && !s.reader.IsObjectPrototype(prototype) {
			return nil
		}
	}
	if value == nil && !s.reader.Inherits(name) {
		return goja.Undefined()
	}
	return value
}

// element reads the length, or an element such as the [1] of an entry, of a plain array.
func (s *sorter) element(array *goja.Object, name string) goja.Value {
	elements := gojapeek.Elements(array)
	if elements != nil && name == "length" {
		return s.rt.ToValue(len(elements))
	}
	if i := int(name[0] - '0'); i <= 9 && i < len(elements) {
		return elements[i]
	}
	return nil
}
