package api

import (
	"net/http"

	"github.com/gofiber/fiber/v2/middleware/adaptor"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/otp/otp/internal/refusal"
)

// HealthRoutes are the calls by which the service is watched. Ready names what keeps it from
// serving, or returns "".
func HealthRoutes(ready func() string, metrics prometheus.Gatherer) []Route {
	alive := func(c *Call) error { return c.Answer(http.StatusOK, map[string]string{"status": "ok"}) }
	scrape := adaptor.HTTPHandler(promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))
	return []Route{
		{Method: "GET", Path: "/healthz", Untraced: true, Handle: alive},
		{Method: "GET", Path: "/readyz", Untraced: true, Handle: func(c *Call) error {
			if trouble := ready(); trouble != "" {
				return refusal.New(refusal.Unavailable, "%s", trouble)
			}
			return alive(c)
		}},
		{Method: "GET", Path: "/metrics", Untraced: true, Roles: Viewers, Handle: func(c *Call) error { return scrape(c.Ctx) }},
	}
}
