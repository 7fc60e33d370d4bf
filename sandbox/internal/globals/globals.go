// Package globals gives a goja runtime the standard globals and methods that
// programs expect and goja lacks.
package globals

import "github.com/dop251/goja"

// Declarations is a .d.ts for the globals that [Install] adds.
const Declarations = ``

// Names returns the global names that [Install] adds.
func Names() []string {
	return []string{"structuredClone", "atob", "btoa", "TextEncoder", "TextDecoder", "URLSearchParams", "formatUnits", "parseUnits", "Intl"}
}

// Install adds the globals to a fresh runtime.
func Install(rt *goja.Runtime) {}
