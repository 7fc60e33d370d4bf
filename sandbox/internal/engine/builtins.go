package engine

import (
	"github.com/dop251/goja"

	"github.com/mdcp/mdcp/sandbox/internal/jq"
	"github.com/mdcp/mdcp/sandbox/internal/source"
)

// Declarations describes, in TypeScript, the globals that this package adds.
const Declarations = `declare const console: Record<"log" | "info" | "debug" | "warn" | "error" | "table" | "dir", (...values: unknown[]) => void>;
declare function setTimeout<A extends unknown[]>(callback: (...args: A) => void, ms?: number, ...args: A): number;
declare function setTimeout(callback: (value: any) => void, ms?: number): number;
declare function clearTimeout(id: number | undefined): void;
declare function setInterval(callback: () => void, ms?: number): number;
declare function clearInterval(id: number | undefined): void;
declare function queueMicrotask(callback: () => void): void;
declare function sleep(ms: number): Promise<void>;
/** Applies a jq filter. One output is returned as itself, several as an array, none as null. */
declare function jq(value: unknown, filter: string): any;
`

func (e *Engine) installBuiltins() {
	global := e.rt.GlobalObject()
	e.define(global, "jq", e.jq)
	for _, name := range []string{"fetch", "require"} {
		e.define(global, name, func(goja.FunctionCall) goja.Value {
			what := name
			if name == "require" {
				what = "require or import" // A dynamic import is lowered to require.
			}
			panic(e.newError(what + " is not available: " + e.noModules()))
		})
	}
}

func (e *Engine) noModules() string { return source.NoModules + ". " + e.listMounts() }

func (e *Engine) jq(call goja.FunctionCall) goja.Value {
	if !goja.IsString(call.Argument(1)) {
		panic(e.rt.NewTypeError(`jq takes a value and then a filter, as in jq(rows, "map(.id)").`))
	}
	filter := call.Argument(1).String()
	output, err := jq.Apply(e.encode(e.encoding("jq: value"), call.Argument(0)), filter, e.limits.ResultBytes, e.now)
	if err != nil {
		panic(e.newError(err.Error()))
	}
	value, err := e.reader.Read(output)
	if err != nil {
		panic(e.newError("jq: " + err.Error()))
	}
	return value
}
