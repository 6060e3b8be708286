package main_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAlertsTestSaysHowEachTargetFared(t *testing.T) {
	t.Parallel()
	var received transcript
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, _ = io.Copy(&received, r.Body); r.URL.Path == "/broken" {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	defer target.Close()

	c := newConsole(t, "OTP_POLICY=policy.yaml", "TARGET="+target.URL, "SECRET=whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3")
	c.write("policy.yaml", `
alerts:
  targets:
    - {name: pager, type: webhook, url: "${TARGET}/pager", secret: "${SECRET}"}
    - {name: broken, type: webhook, url: "${TARGET}/broken", secret: "${SECRET}"}
`)
	c.run(0, "alerts test pager", "pager: delivered")
	if !strings.Contains(received.String(), "test") {
		t.Errorf("the target got %q", received.String())
	}
	c.run(1, "alerts test", "pager: delivered", "broken: failed", "1 of 2")
}
