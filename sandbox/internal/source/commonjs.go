package source

import (
	"slices"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"
)

// adoptModuleExports turns a top-level "module.exports = x" into the default
// export, unless the body has a module of its own.
func adoptModuleExports(list []ast.Statement) {
	for i, statement := range slices.Backward(list) {
		value := moduleExports(statement)
		if value == nil {
			continue
		}
		declared, _ := declarations(list)
		if slices.ContainsFunc(declared, func(d declaration) bool { return d.name() == "module" || d.name() == defaultName }) {
			return
		}
		at := statement.Idx0()
		binding := &ast.Binding{Target: &ast.Identifier{Name: defaultName, Idx: at}, Initializer: exportedEntry(value)}
		list[i] = &ast.LexicalDeclaration{Idx: at, Token: token.CONST, List: []*ast.Binding{binding}}
		return
	}
}

// moduleExports returns what statement assigns to module.exports, or nil.
func moduleExports(statement ast.Statement) ast.Expression {
	expression, ok := statement.(*ast.ExpressionStatement)
	if !ok {
		return nil
	}
	assign, ok := expression.Expression.(*ast.AssignExpression)
	if !ok || assign.Operator != token.ASSIGN {
		return nil
	}
	dot, ok := assign.Left.(*ast.DotExpression)
	if !ok || dot.Identifier.Name != "exports" || !isNamed(dot.Left, &ast.Identifier{Name: "module"}) {
		return nil
	}
	return assign.Right
}

// exportedEntry picks default, main, run or the only member out of an object
// literal. Any other value stands for itself.
func exportedEntry(value ast.Expression) ast.Expression {
	object, ok := value.(*ast.ObjectLiteral)
	if !ok {
		return value
	}
	members := map[string]ast.Expression{}
	for _, property := range object.Value {
		switch p := property.(type) {
		case *ast.PropertyShort:
			members[p.Name.Name.String()] = &p.Name
		case *ast.PropertyKeyed:
			key, ok := p.Key.(*ast.StringLiteral)
			if _, named := p.Value.(*ast.Identifier); ok && (named || isFunction(p.Value)) {
				members[key.Value.String()] = p.Value
			}
		}
	}
	for _, member := range members {
		if len(object.Value) == 1 {
			return member
		}
	}
	for _, name := range []string{"default", "main", "run"} {
		if member, ok := members[name]; ok {
			return member
		}
	}
	return value
}
