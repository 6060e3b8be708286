package api_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/otp/otp/internal/api"
	"github.com/otp/otp/internal/audit"
	"github.com/otp/otp/internal/control"
	"github.com/otp/otp/internal/server"
	"github.com/otp/otp/internal/server/servertest"
)

const (
	alice, bob, home = "+447400123456", "+447512345678", "192.0.2.1"
	sendPath         = "/v1/verifications"
	checkPath        = "/v1/verifications/check"
)

type body = servertest.Body

func start(t *testing.T, policy string) (*servertest.Instance, *servertest.Outbox) {
	t.Parallel()
	outbox := new(servertest.Outbox)
	return servertest.Start(t, policy, server.Settings{Substitute: outbox}), outbox
}

func newKey(t *testing.T, otp *servertest.Instance, app string, role control.Role) string {
	_, token, err := otp.Control.CreateKey(t.Context(), control.Key{Name: app + "-" + string(role), App: app, Role: role})
	if err != nil {
		t.Fatal(err)
	}
	return token
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestBadInputIsNamedAndSpendsNothing(t *testing.T) {
	otp, outbox := start(t, "")
	valid := `"to":"` + alice + `","ip":"` + home + `"`
	for _, c := range []struct{ path, body, code, field string }{
		{sendPath, `{"ip":"` + home + `"}`, "invalid_request", "to"},
		{sendPath, `{"to":"` + alice + `"}`, "invalid_request", "ip"},
		{sendPath, `{"to":"07400123456","ip":"` + home + `"}`, "invalid_phone", "to"},
		{sendPath, `{"to":447400123456,"ip":"` + home + `"}`, "invalid_request", "to"},
		{sendPath, `{"to":"` + alice + `","ip":"192.0.2.1, 10.0.0.1"}`, "invalid_request", "ip"},
		{sendPath, `{` + valid + `,"to":"` + bob + `"}`, "invalid_request", "to"},
		{sendPath, `{` + valid + `,"To":"` + bob + `"}`, "invalid_request", "To"},
		{sendPath, `{` + valid + `,"text":"see evil.example"}`, "invalid_request", "text"},
		{sendPath, `{` + valid + `,"account":"a\u0000b"}`, "invalid_request", "account"},
		{sendPath, `{` + valid + `,"account":"` + "\xff" + `"}`, "invalid_request", "account"},
		{sendPath, `{` + valid + `,"context":"` + strings.Repeat("c", 257) + `"}`, "invalid_request", "context"},
		{sendPath, `{` + valid + `,"region":"Britain"}`, "invalid_request", "region"},
		{sendPath, `{` + valid + `,"locale":"see evil.example"}`, "invalid_request", "locale"},
		{sendPath, `{` + valid + `,"attributes":{"tenant":"a"}}`, "invalid_request", "attributes"},
		{sendPath, `{` + valid + `,"challenge_passed":"yes"}`, "invalid_request", "challenge_passed"},
		{sendPath, `{` + valid + `,"purpose":` + strings.Repeat("[", 8000) + `}`, "invalid_request", "purpose"},
		{sendPath, `{` + valid + `} {}`, "invalid_request", ""},
		{sendPath, `[]`, "invalid_request", ""},
		{sendPath, ``, "invalid_request", ""},
		{checkPath, `{"to":"` + alice + `","code":42917}`, "invalid_request", "code"},
		{checkPath, `{"to":"` + alice + `"}`, "invalid_request", "code"},
		{checkPath, `{"code":"042917"}`, "invalid_request", "id"},
		{"/v1/limits/login", `{"ip":"` + home + `","account":""}`, "invalid_request", "account"},
		{"/v1/limits/login", `{"ip":"` + home + `","account":7}`, "invalid_request", "account"},
		{"/v1/limits/login", `{"ip":"` + home + `","account":"a","acount":"b"}`, "invalid_request", "acount"},
		{"/v1/limits/login", `{"ip":"` + home + `","account":"a","app":"other"}`, "invalid_request", "app"},
		{"/v1/limits/login", `{"ip":"` + home + `","account":"a","cost":0}`, "invalid_request", "cost"},
		{"/v1/limits/login", `{"ip":"` + home + `","account":"a","cost":1.5}`, "invalid_request", "cost"},
		{"/v1/limits/login", `{"ip":"` + home + `","account":"a","cost":4}`, "invalid_request", "cost"},
		{"/v1/limits/login/refund", `{"ticket":"made-up"}`, "invalid_request", "ticket"},
	} {
		r := otp.Post(c.path, c.body).Expect(400, "code", c.code)
		if got := r.Text("field"); !strings.HasPrefix(got, c.field) || strings.Contains(r.Raw, "7400123456") || strings.Contains(r.Raw, "42917") {
			t.Errorf("%.60s got %s; want the field %q, and no value", c.body, r.Raw, c.field)
		}
		equal(t, "the content type", r.Header.Get("Content-Type"), "application/problem+json")
	}

	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = io.WriteString(zipper, `{`+valid+strings.Repeat(" ", 1<<20)+`}`)
	_ = zipper.Close()
	otp.Post(sendPath, zipped.String(), "Content-Encoding", "gzip").Expect(415)
	otp.Post(sendPath, "to=1", "Content-Type", "application/x-www-form-urlencoded").Expect(415)
	otp.Post(sendPath, `{`+valid+strings.Repeat(" ", api.MaxBody)+`}`).Expect(413, "code", "too_large")
	otp.Post("/v1/nothing", "{}").Expect(404, "code", "not_found")

	equal(t, "the messages", len(outbox.Messages()), 0)
	otp.Post(sendPath, "\uFEFF{"+valid+`,"account":"","device":null}`, "Content-Type", "Application/JSON; charset=utf-8").Expect(201)
	otp.Post("/v1/limits/login", body{"ip": home, "account": "a"}).Expect(200, "remaining", 2)
}

func TestAChunkedBodyIsBoundedToo(t *testing.T) {
	otp, _ := start(t, "")
	conn, err := net.Dial("tcp", strings.TrimPrefix(otp.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: otp\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n", sendPath, 1<<30)
	if answer, _ := io.ReadAll(conn); !bytes.HasPrefix(answer, []byte("HTTP/1.1 413")) {
		t.Errorf("got %.40q", answer)
	}
}

func TestKeysAndRoles(t *testing.T) {
	otp, _ := start(t, "")
	viewer, send := newKey(t, otp, "shop", control.RoleViewer), body{"to": alice, "ip": home}
	for _, key := range []string{"", "wrong", servertest.APIKey + "0"} {
		r := otp.Do(key, "POST", sendPath, send).Expect(401, "code", "unauthorized")
		equal(t, "WWW-Authenticate", r.Header.Get("WWW-Authenticate"), "Bearer")
	}
	otp.Do(viewer, "POST", sendPath, send).Expect(403, "code", "forbidden")
	otp.Do("", "GET", "/metrics", nil).Expect(401)
	otp.Do(servertest.APIKey, "GET", "/metrics", nil).Expect(403)
	otp.Do("", "GET", "/healthz", nil).Expect(200)
	otp.Do("", "GET", "/readyz", nil).Expect(200)
	otp.Do("", "POST", sendPath, send, "Authorization", "bearer  "+servertest.APIKey).Expect(201)

	var refused int64
	for _, e := range otp.Events(audit.Filter{Outcome: audit.Rejected}) {
		refused += e.Count
	}
	equal(t, "the audited refusals", refused, 4)

	metrics := otp.Do(viewer, "GET", "/metrics", nil).Expect(http.StatusOK).Raw
	want := `otp_messages_total{country="GB",outcome="sent",provider="console"} 1`
	if !strings.Contains(metrics, want) || strings.Contains(metrics, alice[1:]) {
		t.Errorf("the metrics lack %s, or hold a phone", want)
	}
}

func FuzzBodies(f *testing.F) {
	otp := servertest.Start(f, "", server.Settings{Substitute: new(servertest.Outbox)})
	paths := []string{sendPath, checkPath, "/v1/verifications/report", "/v1/limits/login", "/v1/limits/login/peek", "/v1/limits/login/refund"}
	for i := range paths {
		f.Add(uint8(i), `{"to":"`+alice+`","ip":"::ffff:192.0.2.1","code":"٠٤٢ 917","purpose":"login"}`)
		f.Add(uint8(i), `{"account":"Ａlice","ip":"[2001:db8::1]:443","cost":2,"device":"d"}`)
		f.Add(uint8(i), `{"id":"00000000000000000000000000000000","code":"1","ticket":"AAAA"}`)
	}
	f.Fuzz(func(t *testing.T, path uint8, body string) {
		req, _ := http.NewRequest(http.MethodPost, otp.URL+paths[int(path)%len(paths)], strings.NewReader(body[:min(len(body), api.MaxBody)]))
		req.Header = http.Header{"Authorization": {"Bearer " + servertest.APIKey}, "Content-Type": {"application/json"}}
		resp, err := otp.Router.App.Test(req, -1)
		if err != nil {
			t.Fatal(err)
		}
		answer, _ := io.ReadAll(resp.Body)
		if resp.StatusCode >= 500 || resp.StatusCode >= 400 && !bytes.Contains(answer, []byte(`"trace_id"`)) {
			t.Errorf("got %d %s", resp.StatusCode, answer)
		}
	})
}
