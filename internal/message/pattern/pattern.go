// Package pattern reads text with {{placeholders}}. It has no logic and no nesting: a value that
// is filled in is never read again, so it cannot bring placeholders of its own.
package pattern

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A quote after the braces is left alone, since it is more likely JSON than a placeholder.
var placeholder = regexp.MustCompile(`\{\{\s*([^{}"]*?)\s*\}\}`)

// Part is literal text and the placeholder that follows it. The last part has none.
type Part struct {
	Literal string
	Name    string
}

// Parse splits text at its placeholders, each of which must be among names.
func Parse(text string, names []string) ([]Part, error) {
	var parts []Part
	end := 0
	for _, match := range placeholder.FindAllStringSubmatchIndex(text, -1) {
		name := text[match[2]:match[3]]
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("has no value for {{%s}}: use {{%s}}", name, strings.Join(names, "}}, {{"))
		}
		parts = append(parts, Part{text[end:match[0]], name})
		end = match[1]
	}
	parts = append(parts, Part{Literal: text[end:]})
	if slices.ContainsFunc(parts, func(p Part) bool { return strings.Contains(p.Literal, "{{") }) {
		return nil, fmt.Errorf("has a {{ that is not closed: write placeholders as {{%s}}", names[0])
	}
	return parts, nil
}

// Uses reports whether any part has the placeholder.
func Uses(parts []Part, name string) bool {
	return slices.ContainsFunc(parts, func(p Part) bool { return p.Name == name })
}
