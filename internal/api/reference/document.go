package reference

import (
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// document is as much of OpenAPI as the page shows.
type document struct {
	Info struct{ Title, Description string }
	Tags []struct{ Name, Description string }
	// Paths holds the operations by path and then by method.
	Paths      ordered[ordered[operation]]
	Components struct {
		Schemas    ordered[*schema]
		Parameters map[string]parameter
		Responses  map[string]body
	}
}

type operation struct {
	Method, Path         string `json:"-"`
	OperationID          string
	Tags                 []string
	Summary, Description string
	Roles                []string `json:"x-roles"`
	Parameters           []parameter
	RequestBody          *body
	Responses            ordered[body]
}

type parameter struct {
	Ref                   string `json:"$ref"`
	Name, In, Description string
	Required              bool
	Schema                *schema
}

// body is a request's or an answer's.
type body struct {
	Ref         string `json:"$ref"`
	Description string
	Headers     ordered[jsontext.Value]
	Content     ordered[struct {
		Schema  *schema
		Example jsontext.Value
	}]
}

type schema struct {
	Ref               string `json:"$ref"`
	Type, Description string
	Enum              []any
	Required          []string
	Properties        ordered[*schema]
	Items             *schema
}

// Name returns the name of the component that s refers to, if any.
func (s *schema) Name() string { return strings.TrimPrefix(s.Ref, "#/components/schemas/") }

// Requires reports whether an object must have the property.
func (s *schema) Requires(property string) bool { return slices.Contains(s.Required, property) }

// Resolve follows a reference.
func (d *document) Resolve(s *schema) *schema {
	if i := d.Components.Schemas.index(s.Name()); i >= 0 {
		return d.Components.Schemas[i].Value
	}
	return s
}

// Operations returns those that have a tag, with their parameters and answers resolved.
func (d *document) Operations(tag string) (found []operation) {
	for _, route := range d.Paths {
		for _, method := range route.Value {
			if op := method.Value; slices.Contains(op.Tags, tag) {
				op.Method, op.Path = strings.ToUpper(method.Name), route.Name
				found = append(found, d.resolved(op))
			}
		}
	}
	return found
}

func (d *document) resolved(op operation) operation {
	op.Parameters, op.Responses = slices.Clone(op.Parameters), slices.Clone(op.Responses)
	for i, p := range op.Parameters {
		if p.Ref != "" {
			op.Parameters[i] = d.Components.Parameters[path.Base(p.Ref)]
		}
	}
	for i, status := range op.Responses {
		if given := status.Value; given.Ref != "" {
			op.Responses[i].Value = d.Components.Responses[path.Base(given.Ref)]
			if given.Description != "" {
				op.Responses[i].Value.Description = given.Description
			}
		}
	}
	slices.SortFunc(op.Responses, func(a, b member[body]) int { return strings.Compare(a.Name, b.Name) })
	return op
}
