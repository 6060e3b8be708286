package api

import (
	"bytes"
	"errors"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofiber/fiber/v2"
	"github.com/gofiber/fiber/v2/utils"

	"github.com/otp/otp/internal/field"
	"github.com/otp/otp/internal/refusal"
)

var (
	strict        = json.RejectUnknownMembers(true)
	byteOrderMark = []byte("\uFEFF")
)

// Payload returns the body if it has the media type and is not compressed. It never inflates one,
// as fiber's Body would past any limit.
func (c *Call) Payload(mediaType string) ([]byte, error) {
	header := &c.Request().Header
	if encoding := header.ContentEncoding(); len(encoding) > 0 && !bytes.EqualFold(encoding, []byte("identity")) {
		return nil, refusal.New(refusal.UnsupportedMedia, "The body must not be compressed.")
	}
	given, _, _ := strings.Cut(utils.UnsafeString(header.ContentType()), ";")
	if !strings.EqualFold(strings.TrimSpace(given), mediaType) {
		return nil, refusal.New(refusal.UnsupportedMedia, "Send the body with Content-Type: %s.", mediaType)
	}
	return c.Request().Body(), nil
}

// Decode reads a JSON body into a struct, and refuses an unknown or repeated field.
// Its error has been through Reject.
func (c *Call) Decode(into any) error {
	body, err := c.Payload(fiber.MIMEApplicationJSON)
	if err == nil {
		err = explain(json.Unmarshal(bytes.TrimPrefix(body, byteOrderMark), into, strict))
	}
	if err != nil {
		return c.Reject(err)
	}
	return nil
}

// explain words a decoding error without quoting the value, which may be a code or a phone.
func explain(err error) error {
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return field.Errorf(path(syntax.JSONPointer), "is given twice")
		}
		return field.Errorf(path(syntax.JSONPointer), "the body is not valid JSON in UTF-8, from byte %d on", syntax.ByteOffset)
	}
	meaning, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok || meaning.JSONPointer == "":
		return field.Errorf("", "the body must be one JSON object")
	case errors.Is(err, json.ErrUnknownName):
		return field.Errorf(path(meaning.JSONPointer), "is not a field of this call")
	case meaning.Err != nil && meaning.JSONKind == '"': // a type that reads its own text, and words its own errors
		return field.Within(path(meaning.JSONPointer), meaning.Err)
	default:
		return field.Errorf(path(meaning.JSONPointer), "must be %s", describe(meaning.GoType))
	}
}

func path(pointer jsontext.Pointer) string {
	return field.Shorten(strings.ReplaceAll(strings.TrimPrefix(string(pointer), "/"), "/", "."))
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		if t.PkgPath() == "" {
			return "a whole number"
		}
	case reflect.Slice:
		return "an array"
	case reflect.Map, reflect.Struct:
		return "an object"
	}
	return "a string, in quotes"
}

// Answer writes a JSON body.
func (c *Call) Answer(status int, body any) error {
	return c.write(status, fiber.MIMEApplicationJSON, body)
}

func (c *Call) write(status int, contentType string, body any) error {
	response := c.Response()
	response.SetStatusCode(status)
	response.Header.SetContentType(contentType)
	response.ResetBody()
	return json.MarshalWrite(response.BodyWriter(), body)
}
