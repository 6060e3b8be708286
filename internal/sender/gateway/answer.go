package gateway

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/otp/otp/internal/field"
	"github.com/otp/otp/internal/sender/outbound"
)

// Test recognises an answer. All that it names must hold.
type Test struct {
	Status   []int    `yaml:"status,omitempty"`
	Contains string   `yaml:"contains,omitempty"`
	Field    string   `yaml:"field,omitempty"`  // a path in a JSON answer, such as messages.0.status
	Equals   []string `yaml:"equals,omitempty"` // what Field may be; none: anything but null or ""
}

func (t *Test) validate() error {
	switch {
	case t == nil:
		return nil
	case len(t.Equals) > 0 && t.Field == "":
		return field.Errorf("field", "is required beside equals")
	case len(t.Status) == 0 && t.Contains == "" && t.Field == "":
		return field.Errorf("", "tests nothing: give status, contains or field")
	case slices.ContainsFunc(t.Status, func(status int) bool { return status < 200 || status > 599 }):
		return field.Errorf("status", "must list HTTP statuses from 200 to 599")
	}
	return nil
}

// passes is false for a test that was not given.
func (t *Test) passes(resp outbound.Response) bool {
	if t == nil || len(t.Status) > 0 && !slices.Contains(t.Status, resp.Status) || !bytes.Contains(resp.Body, []byte(t.Contains)) {
		return false
	}
	if t.Field == "" {
		return true
	}
	value, found := lookUp(resp.Body, t.Field)
	return found && (slices.Contains(t.Equals, value) || len(t.Equals) == 0 && value != "")
}

// succeeds also asks for a 2xx, unless the test lists statuses of its own.
func (t *Test) succeeds(resp outbound.Response) bool {
	if t == nil {
		return resp.OK()
	}
	return (resp.OK() || len(t.Status) > 0) && t.passes(resp)
}

// canRead reports whether an answer is of the kind that the test is about, so that failing it means no.
func (t *Test) canRead(resp outbound.Response) bool {
	return t.Field == "" || jsontext.Value(resp.Body).IsValid()
}

// lookUp returns the value at a dotted path: a string's text, or any other value as it is written.
func lookUp(body []byte, path string) (text string, found bool) {
	if path == "" {
		return "", false
	}
	value := jsontext.Value(body)
	for step := range strings.SplitSeq(path, ".") {
		var object map[string]jsontext.Value
		var array []jsontext.Value
		if json.Unmarshal(value, &object) == nil {
			value = object[step]
		} else if i, err := strconv.Atoi(step); err == nil && json.Unmarshal(value, &array) == nil && i >= 0 && i < len(array) {
			value = array[i]
		} else {
			return "", false
		}
	}
	if json.Unmarshal(value, &text) != nil {
		text = string(value)
	}
	return text, len(value) > 0
}
