package source

import (
	"reflect"
	"strings"

	"github.com/dop251/goja/ast"
)

type verdict int

const (
	descend verdict = iota
	skip
	found
)

// contains searches a syntax tree, for which goja has no visitor. Identifiers
// that name a property are held by value, so judge never sees them.
func contains(root any, judge func(ast.Node) verdict) bool {
	return search(reflect.ValueOf(root), judge)
}

func search(value reflect.Value, judge func(ast.Node) verdict) bool {
	switch kind := value.Kind(); {
	case kind == reflect.Interface:
		return search(value.Elem(), judge)
	case kind == reflect.Pointer && !value.IsNil() && value.CanInterface():
		if node, ok := reflect.TypeAssert[ast.Node](value); ok {
			if v := judge(node); v != descend {
				return v == found
			}
		}
		return search(value.Elem(), judge)
	case kind == reflect.Struct:
		for _, field := range value.Fields() {
			if search(field, judge) {
				return true
			}
		}
	// A function lists its var declarations a second time.
	case kind == reflect.Slice && value.Type() != reflect.TypeFor[[]*ast.VariableDeclaration]():
		for i := range value.Len() {
			if search(value.Index(i), judge) {
				return true
			}
		}
	}
	return false
}

// Declares reports whether the code has a variable or parameter of this name.
func (s *Script) Declares(name string) bool {
	binds := func(node ast.Node) verdict {
		if short, ok := node.(*ast.PropertyShort); ok {
			node = &short.Name
		}
		if id, ok := node.(*ast.Identifier); ok && (id.Name.String() == name || s.lowered != "" && Unrenamed(id.Name.String()) == name) {
			return found
		}
		return descend
	}
	return contains(s.body, func(node ast.Node) verdict {
		if binding, ok := node.(*ast.Binding); ok && contains(binding.Target, binds) {
			return found
		}
		if loop, ok := node.(*ast.ForDeclaration); ok && contains(loop.Target, binds) {
			return found
		}
		return descend
	})
}

// Unrenamed undoes esbuild's renaming of a variable that shadows another, which
// adds one digit.
func Unrenamed(name string) string {
	if last := len(name) - 1; last > 0 && strings.ContainsAny(name[last:], "23456789") {
		return name[:last]
	}
	return name
}

// Parameter is one parameter of an entry point.
type Parameter struct {
	// Name is empty for a destructuring pattern.
	Name       string
	HasDefault bool
}

// Parameters returns the parameters of the function whose text is given.
func Parameters(function string) []Parameter {
	tree, err := parse("(" + function + "\n)")
	if _, rest, found := strings.Cut(function, "("); err != nil && found { // A method, as in "run(a) {}".
		tree, err = parse("(async function(" + rest + "\n)")
	}
	if err != nil || len(tree.Body) != 1 {
		return nil
	}
	statement, ok := tree.Body[0].(*ast.ExpressionStatement)
	if !ok {
		return nil
	}
	var parameters []Parameter
	for _, binding := range parametersOf(statement.Expression) {
		parameter := Parameter{HasDefault: binding.Initializer != nil}
		if id, ok := binding.Target.(*ast.Identifier); ok {
			parameter.Name = id.Name.String()
		}
		parameters = append(parameters, parameter)
	}
	return parameters
}

func parametersOf(node ast.Node) []*ast.Binding {
	switch function := node.(type) {
	case *ast.FunctionLiteral:
		return function.ParameterList.List
	case *ast.ArrowFunctionLiteral:
		return function.ParameterList.List
	}
	return nil
}
