// Package recipe loads the worked examples that native modules and presets embed.
package recipe

import (
	"io/fs"
	"path"
	"strings"

	"github.com/mdcp/mdcp/mounts"
)

// Load returns the .js files at any depth of files, in the order of their
// paths. A file's first line is a comment that holds its title. A second line
// such as "// needs: a, b" names the other mounts that it calls. Neither line
// is part of the code.
//
// The files are embedded, so one that cannot be read or has no title is a
// programming error, and Load panics.
func Load(files fs.FS) []mounts.Recipe {
	var recipes []mounts.Recipe
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path.Ext(name) != ".js" {
			return err
		}
		source, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		recipe := parse(string(source))
		if recipe.Title == "" {
			panic("recipe " + name + " must begin with a comment that holds its title")
		}
		recipes = append(recipes, recipe)
		return nil
	})
	if err != nil {
		panic(err)
	}
	return recipes
}

func parse(source string) mounts.Recipe {
	var recipe mounts.Recipe
	first, code, _ := strings.Cut(strings.ReplaceAll(source, "\r\n", "\n"), "\n")
	if title, ok := strings.CutPrefix(first, "//"); ok {
		recipe.Title = strings.TrimSpace(title)
	}
	if rest, ok := strings.CutPrefix(code, "// needs:"); ok {
		var needs string
		needs, code, _ = strings.Cut(rest, "\n")
		recipe.Needs = strings.Fields(strings.ReplaceAll(needs, ",", " "))
	}
	recipe.Code = strings.TrimSpace(code)
	return recipe
}
