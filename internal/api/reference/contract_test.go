package reference_test

import (
	"fmt"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/otp/otp/internal/server/servertest"
)

// node is a place in the spec.
type node struct {
	root    *node
	pointer string
	value   any
}

// at descends by names, and follows each $ref on the way. A place that is not there has a nil value.
func (n node) at(names ...string) node {
	for _, name := range names {
		var child any
		switch parent := n.value.(type) {
		case map[string]any:
			child = parent[name]
		case []any:
			if i, err := strconv.Atoi(name); err == nil {
				child = parent[i]
			}
		}
		n = node{n.root, n.pointer + "/" + url.PathEscape(strings.ReplaceAll(name, "/", "~1")), child}
		if object, _ := child.(map[string]any); object["$ref"] != nil {
			if n = n.root.at(strings.Split(object["$ref"].(string), "/")[1:]...); n.value == nil {
				panic(fmt.Sprint("the spec refers to nothing with ", object["$ref"]))
			}
		}
	}
	return n
}

func (n node) names() (names []string) {
	list, _ := n.value.([]any)
	for i := range list {
		names = append(names, strconv.Itoa(i))
	}
	object, _ := n.value.(map[string]any)
	return append(names, slices.Sorted(maps.Keys(object))...)
}

func (n node) children() (children []node) {
	for _, name := range n.names() {
		children = append(children, n.at(name))
	}
	return children
}

func (n node) texts() (texts []string) {
	for _, child := range n.children() {
		texts = append(texts, child.text())
	}
	return texts
}

func (n node) text() string {
	text, _ := n.value.(string)
	return text
}

// contract is the served spec, with its objects closed so that an undocumented field is an error.
type contract struct {
	node
	operations map[string]node // by "GET /path/{name}"
	compiler   *jsonschema.Compiler
}

func contractOf(t *testing.T, instance *servertest.Instance) *contract {
	spec, err := jsonschema.UnmarshalJSON(strings.NewReader(instance.Do("", "GET", "/openapi.json", nil).Expect(200).Raw))
	must(t, err)
	closeObjects(spec)
	c := &contract{node: node{value: spec}, operations: map[string]node{}, compiler: jsonschema.NewCompiler()}
	c.root = &c.node
	c.compiler.AssertFormat()
	must(t, c.compiler.AddResource("urn:spec", spec))
	for _, path := range c.at("paths").names() {
		for _, method := range c.at("paths", path).names() {
			c.operations[strings.ToUpper(method)+" "+path] = c.at("paths", path, method)
		}
	}
	return c
}

func closeObjects(value any) {
	if object, _ := value.(map[string]any); object["type"] == "object" && object["additionalProperties"] == nil {
		object["additionalProperties"] = false
	}
	switch parent := value.(type) {
	case map[string]any:
		for _, child := range parent {
			closeObjects(child)
		}
	case []any:
		for _, child := range parent {
			closeObjects(child)
		}
	}
}

func (c *contract) validate(schema node, value any) error {
	compiled, err := c.compiler.Compile("urn:spec#" + schema.pointer)
	if err != nil {
		return err
	}
	return compiled.Validate(value)
}

// find returns the name of the operation that takes a request, or "".
func (c *contract) find(method, path string) string {
	for name := range c.operations {
		if slices.EqualFunc(strings.Split(name, "/"), strings.Split(method+" "+path, "/"), func(template, given string) bool {
			return template == given || template[0] == '{'
		}) {
			return name
		}
	}
	return ""
}

// request is a call as the tests write it: "POST /path?query", a body as Do takes it, and headers in pairs.
type request struct {
	line    string
	body    any
	headers []string
}

func (r request) header() http.Header {
	header := http.Header{}
	if r.body != nil {
		header.Set("Content-Type", "application/json")
	}
	for pair := range slices.Chunk(r.headers, 2) {
		header.Set(pair[0], pair[1])
	}
	return header
}

func (c *contract) checkRequest(op node, query url.Values, r request) error {
	header := r.header()
	for _, p := range op.at("parameters").children() {
		name, in := p.at("name").text(), p.at("in").text()
		var given any = map[string]string{"query": query.Get(name), "header": header.Get(name)}[in]
		query.Del(name)
		if given == "" {
			if in != "path" && p.at("required").value == true {
				return fmt.Errorf("the required %s is missing", name)
			}
			continue
		}
		if p.at("schema", "type").text() == "integer" {
			given, _ = strconv.Atoi(given.(string))
		}
		if err := c.validate(p.at("schema"), given); err != nil {
			return err
		}
	}
	if len(query) > 0 {
		return fmt.Errorf("undocumented parameters: %v", query)
	}
	body, isText := r.body.(string)
	if !isText && r.body != nil {
		encoded, _ := json.Marshal(r.body)
		body = string(encoded)
	}
	return c.checkBody(op.at("requestBody", "content"), header, body)
}

// ordinary headers say nothing that is particular to a call.
var ordinary = []string{"Cache-Control", "Content-Length", "Content-Security-Policy", "Content-Type", "Date", "Vary"}

func (c *contract) checkAnswer(op node, answer servertest.Response) error {
	documented := op.at("responses", strconv.Itoa(answer.Status))
	if documented.value == nil {
		return fmt.Errorf("the status %d is undocumented", answer.Status)
	}
	rest := answer.Header.Clone()
	for _, name := range documented.at("headers").names() {
		header, given := documented.at("headers", name), rest.Get(name)
		if rest.Del(name); given != "" || header.at("required").value == true {
			if err := c.validate(header.at("schema"), given); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	for name := range rest {
		if !slices.Contains(ordinary, name) {
			return fmt.Errorf("the header %s is undocumented", name)
		}
	}
	return c.checkBody(documented.at("content"), answer.Header, answer.Raw)
}

func (c *contract) checkBody(content node, header http.Header, body string) (err error) {
	if content.value == nil && body == "" || content.at("*/*").value != nil {
		return nil
	}
	mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	if content.at(mediaType).value == nil {
		return fmt.Errorf("a body of the type %q is undocumented", mediaType)
	}
	var value any = body
	if strings.HasSuffix(mediaType, "json") {
		if value, err = jsonschema.UnmarshalJSON(strings.NewReader(body)); err != nil {
			return err
		}
	}
	return c.validate(content.at(mediaType, "schema"), value)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
