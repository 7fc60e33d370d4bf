package source

import (
	"reflect"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
)

// StepKind says what a [Step] does to a value.
type StepKind int

// The kinds of step.
const (
	Property   StepKind = iota // value.Name
	Optional                   // value?. which skips to the next ChainEnd if value is nullish
	ChainEnd                   // the end of an optional chain
	IfNullish                  // value ?? Number
	IfFalsy                    // value || Number
	Call                       // Name(value), where Name may have one dot
	Arithmetic                 // value Name Operand, where Name is one of + - * /
	Constant                   // Number, whatever the value
)

// A Step is one operation on the way from an element to its sort key.
type Step struct {
	Kind   StepKind
	Name   string
	Number float64
	// Operand leads from the element to the right side of an Arithmetic step.
	Operand []Step
}

// Calls returns the names that steps call.
func Calls(steps []Step) []string {
	var names []string
	for _, step := range steps {
		if step.Kind == Call {
			names = append(names, step.Name)
		}
		names = append(names, Calls(step.Operand)...)
	}
	return names
}

// A Comparator is a function that subtracts the same key of its two parameters.
type Comparator struct {
	Key        []Step
	Descending bool
}

// ParseComparator reports whether the function whose text is given is a [Comparator].
func ParseComparator(function string) (Comparator, bool) {
	tree, err := parse("(" + function + "\n)")
	if err != nil || len(tree.Body) != 1 {
		return Comparator{}, false
	}
	statement, ok := tree.Body[0].(*ast.ExpressionStatement)
	if !ok {
		return Comparator{}, false
	}
	difference, ok := onlyResult(statement.Expression).(*ast.BinaryExpression)
	parameters := parametersOf(statement.Expression)
	if !ok || difference.Operator != token.MINUS || len(parameters) != 2 || parameters[0].Initializer != nil || parameters[1].Initializer != nil {
		return Comparator{}, false
	}
	x, left := keyOf(difference.Left)
	y, right := keyOf(difference.Right)
	if x == nil || y == nil || x.Name == y.Name || !reflect.DeepEqual(left, right) {
		return Comparator{}, false
	}
	a, b := parameters[0].Target, parameters[1].Target
	descending := isNamed(b, x) && isNamed(a, y)
	return Comparator{left, descending}, descending || isNamed(a, x) && isNamed(b, y)
}

// onlyResult returns the expression of a plain function that only returns one, or nil.
func onlyResult(node ast.Node) ast.Expression {
	var body ast.Node
	switch f := node.(type) {
	case *ast.ArrowFunctionLiteral:
		if !f.Async && f.ParameterList.Rest == nil {
			body = f.Body
		}
	case *ast.FunctionLiteral:
		if !f.Async && !f.Generator && f.ParameterList.Rest == nil {
			body = f.Body
		}
	}
	if concise, ok := body.(*ast.ExpressionBody); ok {
		return concise.Expression
	}
	if block, ok := body.(*ast.BlockStatement); ok && len(block.List) == 1 {
		if statement, ok := block.List[0].(*ast.ReturnStatement); ok {
			return statement.Argument
		}
	}
	return nil
}

// keyOf returns the variable that an expression starts from, or nil, and its steps from there.
func keyOf(expression ast.Expression) (*ast.Identifier, []Step) {
	after := func(inner ast.Expression, step Step) (*ast.Identifier, []Step) {
		root, steps := keyOf(inner)
		return root, append(steps, step)
	}
	switch e := expression.(type) {
	case *ast.Identifier:
		return e, nil
	case *ast.DotExpression:
		return after(e.Left, Step{Kind: Property, Name: e.Identifier.Name.String()})
	case *ast.BracketExpression:
		if index, ok := e.Member.(*ast.NumberLiteral); ok && len(index.Literal) == 1 {
			return after(e.Left, Step{Kind: Property, Name: index.Literal})
		}
	case *ast.Optional:
		return after(e.Expression, Step{Kind: Optional})
	case *ast.OptionalChain:
		return after(e.Expression, Step{Kind: ChainEnd})
	case *ast.BinaryExpression:
		if number, ok := numberOf(e.Right); ok && e.Operator == token.COALESCE {
			return after(e.Left, Step{Kind: IfNullish, Number: number})
		} else if ok && e.Operator == token.LOGICAL_OR {
			return after(e.Left, Step{Kind: IfFalsy, Number: number})
		}
		return arithmeticOf(e)
	case *ast.CallExpression:
		if name := calleeName(e.Callee); name != "" && len(e.ArgumentList) == 1 {
			return after(e.ArgumentList[0], Step{Kind: Call, Name: name})
		}
	}
	return nil, nil
}

// arithmeticOf is [keyOf] for a key combined with a number, or with another key of the same variable.
func arithmeticOf(e *ast.BinaryExpression) (*ast.Identifier, []Step) {
	root, steps := keyOf(e.Left)
	if root == nil || e.Operator != token.PLUS && e.Operator != token.MINUS && e.Operator != token.MULTIPLY && e.Operator != token.SLASH {
		return nil, nil
	}
	other, operand := keyOf(e.Right)
	if number, ok := numberOf(e.Right); ok {
		operand = []Step{{Kind: Constant, Number: number}}
	} else if other == nil || other.Name != root.Name {
		return nil, nil
	}
	return root, append(steps, Step{Kind: Arithmetic, Name: e.Operator.String(), Operand: operand})
}

func numberOf(expression ast.Expression) (float64, bool) {
	switch e := expression.(type) {
	case *ast.UnaryExpression:
		number, ok := numberOf(e.Operand)
		return -number, ok && number != 0 && e.Operator == token.MINUS
	case *ast.NumberLiteral:
		if whole, ok := e.Value.(int64); ok {
			return float64(whole), true
		}
		number, ok := e.Value.(float64)
		return number, ok
	}
	return 0, false
}

func calleeName(callee ast.Expression) string {
	member := ""
	if dot, ok := callee.(*ast.DotExpression); ok {
		callee, member = dot.Left, "."+dot.Identifier.Name.String()
	}
	if id, ok := callee.(*ast.Identifier); ok {
		return id.Name.String() + member
	}
	return ""
}

// MeansGlobal reports whether the code has a function with this text, and binds
// name nowhere, not even through eval or with.
func (s *Script) MeansGlobal(function, name string) bool {
	written, uses := false, map[ast.Node]bool{}
	mayBind := contains(s.body, func(node ast.Node) verdict {
		switch n := node.(type) {
		case *ast.ArrowFunctionLiteral:
			written = written || n.Source == function
		case *ast.FunctionLiteral:
			written = written || n.Source == function
		case *ast.CallExpression:
			uses[n.Callee] = true
		case *ast.DotExpression:
			uses[n.Left] = true
		case *ast.PropertyShort:
			node = &n.Name
		case *ast.WithStatement:
			return found
		}
		if id, ok := node.(*ast.Identifier); ok && (id.Name == "eval" || id.Name.String() == name && !uses[id]) {
			return found
		}
		return descend
	})
	return written && !mayBind
}
