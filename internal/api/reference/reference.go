// Package reference describes the native API: as OpenAPI at /openapi.json, and as a page at /docs.
// Both come from the YAML files in spec, to which this package's tests hold the running service.
package reference

import (
	"sync"

	"github.com/gofiber/fiber/v2"

	"github.com/otp/otp/internal/api"
	"github.com/otp/otp/internal/refusal"
)

// Each is built for its first reader, so that no start waits for it.
var (
	specJSON = sync.OnceValues(buildSpec)
	pageHTML = sync.OnceValues(buildPage)
)

// Routes need no key: they show nothing of the instance that serves them.
func Routes() []api.Route {
	return []api.Route{
		{Method: "GET", Path: "/openapi.json", Untraced: true, Handle: serve(fiber.MIMEApplicationJSON, specJSON)},
		{Method: "GET", Path: "/docs", Untraced: true, Handle: serve(fiber.MIMETextHTMLCharsetUTF8, pageHTML)},
	}
}

func serve(contentType string, build func() ([]byte, error)) func(*api.Call) error {
	return func(c *api.Call) error {
		body, err := build()
		if err != nil {
			return &refusal.Refusal{Code: refusal.Internal, Detail: "The API's description is broken.", Cause: err}
		}
		c.Set(fiber.HeaderContentType, contentType)
		c.Set(fiber.HeaderContentSecurityPolicy, "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
		return c.Send(body)
	}
}
