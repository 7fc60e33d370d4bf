package flatten

import (
	"regexp"
	"strings"
	"sync"
)

// mentionsHidden matches talk of the hidden tools, but not the verb "execute".
var mentionsHidden = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`list_endpoints|get_endpoint_schema|invoke_endpoint|search_docs|jq_filter|` +
		"[`'\"*]execute\\b|\\bexecute(\\(| tool| call| block)|function run\\(|(?i:code[ -]mode|sandbox)")
})

// trimGuide drops the parts of an upstream's instructions that speak of the
// hidden tools or of its own sandbox, whose rules do not hold here. A part is a
// Markdown section, or a paragraph before the first heading.
func trimGuide(guide string) string {
	var kept, part strings.Builder
	flush := func() {
		if !mentionsHidden().MatchString(part.String()) {
			kept.WriteString(part.String())
		}
		part.Reset()
	}
	fenced, headed := false, false
	for line := range strings.Lines(guide) {
		switch trimmed := strings.TrimSpace(line); {
		case strings.HasPrefix(trimmed, "```"):
			fenced = !fenced
		case fenced:
		case strings.HasPrefix(line, "#"):
			headed = true
			flush()
		case trimmed == "" && !headed:
			flush()
		}
		part.WriteString(line)
	}
	flush()
	return strings.TrimSpace(kept.String())
}
