package source

import (
	"slices"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/unistring"
)

// addReturn makes body return its entry point if it has one that it does not
// call itself, and otherwise its last expression. It reports whether the body
// ends in a bare block.
func addReturn(body *ast.BlockStatement, exported []string) (endsBlock bool) {
	adoptModuleExports(body.List)
	if name := entryPoint(body.List, exported); name != "" {
		at := body.RightBrace
		entry := &ast.Identifier{Name: unistring.NewFromString(name), Idx: at}
		body.List = append(body.List, &ast.ReturnStatement{Return: at, Argument: entry})
		return false
	}
	last := lastStatement(body.List)
	if last == nil {
		return false
	}
	_, endsBlock = (*last).(*ast.BlockStatement)
	returnValue(last)
	return endsBlock
}

// lastStatement returns the last statement that does anything where it stands.
func lastStatement(list []ast.Statement) *ast.Statement {
	for i, statement := range slices.Backward(list) {
		switch statement.(type) {
		case *ast.EmptyStatement, *ast.FunctionDeclaration:
		default:
			return &list[i]
		}
	}
	return nil
}

func returnValue(last *ast.Statement) {
	if last == nil {
		return
	}
	switch statement := (*last).(type) {
	case *ast.ExpressionStatement:
		*last = &ast.ReturnStatement{Return: statement.Idx0(), Argument: statement.Expression}
	case *ast.BlockStatement:
		returnValue(lastStatement(statement.List))
	case *ast.IfStatement:
		returnValue(&statement.Consequent)
		returnValue(&statement.Alternate)
	case *ast.TryStatement:
		returnValue(lastStatement(statement.Body.List))
		if statement.Catch != nil {
			returnValue(lastStatement(statement.Catch.Body.List))
		}
	}
}

// declaration is a name declared at the top of a body.
type declaration struct {
	id       *ast.Identifier
	node     ast.Node
	function bool
}

func (d declaration) name() string { return d.id.Name.String() }

// declarations also reports whether the body does nothing but declare.
func declarations(list []ast.Statement) (found []declaration, inert bool) {
	inert = true
	for _, statement := range list {
		var bindings []*ast.Binding
		switch s := statement.(type) {
		case *ast.FunctionDeclaration:
			found = append(found, declaration{s.Function.Name, s, true})
		case *ast.LexicalDeclaration:
			bindings = s.List
		case *ast.VariableStatement:
			bindings = s.List
		case *ast.EmptyStatement, *ast.ClassDeclaration:
		case *ast.ExpressionStatement:
			inert = inert && isDeclarative(s.Expression)
		default:
			inert = false
		}
		for _, binding := range bindings {
			function := isFunction(binding.Initializer)
			if id, ok := binding.Target.(*ast.Identifier); ok {
				found = append(found, declaration{id, binding, function})
			}
			inert = inert && (function || !awaits(binding))
		}
	}
	return found, inert
}

func isDeclarative(expression ast.Expression) bool {
	directive, ok := expression.(*ast.StringLiteral)
	return ok && directive.Value == "use strict"
}

func isFunction(node ast.Node) bool {
	switch node.(type) {
	case *ast.FunctionLiteral, *ast.ArrowFunctionLiteral:
		return true
	}
	return false
}

// entryPoint names the function that the author expects to be called: the
// default export, main, run, or the one function of a body that does nothing
// else. A function that the body mentions is the body's to call.
func entryPoint(list []ast.Statement, exported []string) string {
	if last := lastStatement(list); last != nil {
		if _, returns := (*last).(*ast.ReturnStatement); returns {
			return ""
		}
	}
	declared, inert := declarations(list)
	preferred := []string{defaultName, "main", "run"}
	if i := slices.Index(exported, defaultName); i >= 0 && i+1 < len(exported) {
		preferred[0] = exported[i+1]
	}
	var others []string
	declared = slices.DeleteFunc(declared, func(d declaration) bool {
		if d.name() == defaultName {
			return exportsCalled(list, d)
		}
		candidate := inert || slices.Contains(preferred, d.name()) || slices.Contains(exported, d.name())
		return !d.function || !candidate || mentioned(list, d)
	})
	for _, d := range declared {
		others = append(others, d.name())
	}
	for _, name := range preferred {
		if slices.Contains(others, name) {
			return name
		}
	}
	if len(others) > 1 {
		others = slices.DeleteFunc(others, func(name string) bool { return !slices.Contains(exported, name) })
	}
	if len(others) == 1 && (inert || !endsInExpression(list)) {
		return others[0]
	}
	return ""
}

func endsInExpression(list []ast.Statement) bool {
	last := lastStatement(list)
	if last == nil {
		return false
	}
	_, ok := (*last).(*ast.ExpressionStatement)
	return ok
}

// exportsCalled reports whether d is "export default f" in a body that also calls f.
func exportsCalled(list []ast.Statement, d declaration) bool {
	binding, ok := d.node.(*ast.Binding)
	if !ok {
		return false
	}
	id, ok := binding.Initializer.(*ast.Identifier)
	return ok && contains(list, func(node ast.Node) verdict {
		if call, ok := node.(*ast.CallExpression); ok && isNamed(call.Callee, id) {
			return found
		}
		if isFunction(node) {
			return skip
		}
		return descend
	})
}

func isNamed(node ast.Node, like *ast.Identifier) bool {
	id, ok := node.(*ast.Identifier)
	return ok && id.Name == like.Name
}

// mentioned reports whether d's name is used outside d. A function that has a
// parameter of that name, as in runs.map(run => run.id), means another thing.
func mentioned(list []ast.Statement, d declaration) bool {
	return contains(list, func(node ast.Node) verdict {
		if node == d.node || slices.ContainsFunc(parametersOf(node), func(b *ast.Binding) bool { return isNamed(b.Target, d.id) }) {
			return skip
		}
		if short, ok := node.(*ast.PropertyShort); ok {
			node = &short.Name
		}
		if isNamed(node, d.id) {
			return found
		}
		return descend
	})
}

func awaits(binding *ast.Binding) bool {
	return contains(binding, func(node ast.Node) verdict {
		if _, ok := node.(*ast.AwaitExpression); ok {
			return found
		}
		if isFunction(node) {
			return skip
		}
		return descend
	})
}
