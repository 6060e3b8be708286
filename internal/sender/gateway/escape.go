package gateway

import (
	"encoding/xml"
	"errors"
	"fmt"
	"mime"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/otp/otp/internal/message/pattern"
)

// template is text whose every placeholder knows how its place is escaped.
type template []slot

type slot struct {
	pattern.Part
	escape func(string) string
}

func (t template) fill(value func(name string) string) string {
	var text strings.Builder
	for _, s := range t {
		text.WriteString(s.Literal)
		if s.Name != "" {
			text.WriteString(s.escape(value(s.Name)))
		}
	}
	return text.String()
}

func literal(text string) template { return template{{Part: pattern.Part{Literal: text}}} }

func uniform(parts []pattern.Part, escape func(string) string) template {
	t := make(template, len(parts))
	for i, part := range parts {
		t[i] = slot{part, escape}
	}
	return t
}

var notInURL = regexp.MustCompile(`[^!-~]|["<>{}|\\^]`)

// urlTemplate also escapes what people type into a URL but no request line may hold.
func urlTemplate(parts []pattern.Part) template {
	t := uniform(parts, percent)
	for i := range t {
		t[i].Literal = notInURL.ReplaceAllStringFunc(t[i].Literal, percent)
	}
	return t
}

// percent suits a path segment, a query and a form alike.
func percent(value string) string {
	if value == "." || value == ".." {
		return strings.Repeat("%2E", len(value))
	}
	return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}

func headerValue(value string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, value)
}

func bodyTemplate(parts []pattern.Part, contentType string) (template, error) {
	mediaType, _, _ := mime.ParseMediaType(contentType) // One that cannot be read is refused below.
	switch {
	case strings.HasSuffix(mediaType, "json"):
		return jsonTemplate(parts)
	case mediaType == "application/x-www-form-urlencoded":
		return urlTemplate(parts), nil
	case strings.HasSuffix(mediaType, "xml"):
		if slices.ContainsFunc(parts, func(p pattern.Part) bool { return strings.Contains(p.Literal, "<![CDATA[") }) {
			return nil, errors.New("holds CDATA, in which values cannot be escaped: remove it, as they are escaped for you")
		}
		return uniform(parts, xmlText), nil
	case mediaType == "text/plain":
		return uniform(parts, func(value string) string { return value }), nil
	}
	return nil, errors.New("needs a Content-Type header by which to escape it: application/json, application/x-www-form-urlencoded, application/xml or text/plain")
}

func xmlText(value string) string {
	var text strings.Builder
	_ = xml.EscapeText(&text, []byte(value)) // A Builder does not fail.
	return text.String()
}

// jsonTemplate tells a placeholder inside a string from one that stands for a whole value.
func jsonTemplate(parts []pattern.Part) (template, error) {
	t := uniform(parts, jsonValue)
	inString, escaped := false, false
	for i := range t {
		for _, r := range t[i].Literal {
			inString = inString != (r == '"' && !escaped)
			escaped = r == '\\' && !escaped
		}
		if inString {
			t[i].escape = jsonFragment
		}
	}
	if sample := t.fill(func(string) string { return "x" }); !jsontext.Value(sample).IsValid() {
		return nil, fmt.Errorf("is not valid JSON once its placeholders are filled in: write it like %s", `{"to": "{{to}}"}`)
	}
	return t, nil
}

var wholeNumber = regexp.MustCompile(`^(0|[1-9][0-9]*)$`)

// jsonValue writes digits as a number, unless that would lose a leading zero, and all else as a string.
func jsonValue(value string) string {
	if wholeNumber.MatchString(value) {
		return value
	}
	return `"` + jsonFragment(value) + `"`
}

func jsonFragment(value string) string {
	quoted, _ := jsontext.AppendQuote(nil, value) // Invalid UTF-8 is replaced, as well as reported.
	return string(quoted[1 : len(quoted)-1])
}
