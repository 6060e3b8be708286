package api_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/otp/otp/internal/audit"
	"github.com/otp/otp/internal/control"
	"github.com/otp/otp/internal/sender"
	"github.com/otp/otp/internal/server"
	"github.com/otp/otp/internal/server/servertest"
)

func TestSendFetchCheckAndCancel(t *testing.T) {
	otp, outbox := start(t, "")
	id := otp.Post(sendPath, body{"to": "+44 07400 123456", "ip": home}).Expect(201, "to", alice, "status", "pending", "resend_after", 60).Text("id")

	refused := otp.Post(sendPath, body{"to": alice, "ip": home}).Expect(429, "code", "rate_limited", "rule", "phone-minute")
	wait := refused.Text("retry_after")
	equal(t, "Retry-After", refused.Header.Get("Retry-After"), wait)
	equal(t, "RateLimit", refused.Header.Get("RateLimit"), `"phone-minute";r=0;t=`+wait)
	equal(t, "RateLimit-Policy", refused.Header.Get("RateLimit-Policy"), `"phone-minute";q=1;w=60`)
	e := otp.Events(audit.Filter{Outcome: audit.Rejected})[0]
	equal(t, "the event", fmt.Sprintln(e.TraceID, e.App, e.Rule, e.Phone, e.IP, e.Limit, e.Seen, e.PolicyVersion),
		fmt.Sprintln(refused.Text("trace_id"), "default", "phone-minute", alice, home, 1, 1, otp.Policy.Current().Version))

	otp.Post(checkPath, body{"id": id, "code": "1"}).Expect(422, "code", "wrong_code", "attempts_left", 4)
	otp.Do(servertest.APIKey, "GET", sendPath+"/"+id, nil).Expect(200, "status", "pending", "attempts_left", 4)
	otp.Post(checkPath, body{"id": id, "code": outbox.Code(alice)}).Expect(200, "status", "approved", "id", id, "to", alice)
	otp.Post(checkPath, body{"id": id, "code": outbox.Code(alice)}).Expect(409, "code", "already_used")

	outbox.Fail(sender.Fault, sender.Unknown)
	otp.Post(sendPath, body{"to": bob, "ip": home}).Expect(502, "code", "delivery_failed")
	id = otp.Post(sendPath, body{"to": bob, "ip": home}).Expect(504, "code", "delivery_unknown").Text("id")
	otp.Do(servertest.APIKey, "DELETE", sendPath+"/"+id, nil).Expect(200, "status", "canceled")
	otp.Post(checkPath, body{"id": id, "code": outbox.Code(bob)}).Expect(404)
}

func TestARetryGetsTheFirstAnswer(t *testing.T) {
	otp, outbox := start(t, "")
	send, key := body{"to": alice, "ip": home}, []string{"Idempotency-Key", "one"}
	outbox.Fail(sender.Fault)
	otp.Post(sendPath, send, key...).Expect(502)
	first := otp.Post(sendPath, send, key...).Expect(201)
	equal(t, "the second answer", otp.Post(sendPath, send, key...).Expect(201).Raw, first.Raw)
	equal(t, "the messages", len(outbox.Messages()), 1)
	otp.Post(sendPath, body{"to": bob, "ip": home}, key...).Expect(409, "code", "idempotency_conflict")
	otp.Do(newKey(t, otp, "other", control.RoleApp), "POST", sendPath, send, key...).Expect(429)

	check := body{"to": alice, "code": outbox.Code(alice)}
	otp.Post(checkPath, check, key...).Expect(200)
	otp.Post(checkPath, check, key...).Expect(200, "status", "approved")
	otp.Post(checkPath, check, "Idempotency-Key", "two").Expect(409, "code", "already_used")
}

// slowProvider holds each message until it is told to go on.
type slowProvider struct{ arrived, proceed chan struct{} }

func (p slowProvider) Send(context.Context, sender.Message) (string, error) {
	p.arrived <- struct{}{}
	<-p.proceed
	return "", nil
}

func TestWhileASendIsOpen(t *testing.T) {
	t.Parallel()
	provider := slowProvider{make(chan struct{}, 2), make(chan struct{})}
	otp := servertest.Start(t, "max_in_flight: 1", server.Settings{Substitute: provider})
	answer := make(chan servertest.Response)
	send := body{"to": alice, "ip": home}
	go func() { answer <- otp.Post(sendPath, send, "Idempotency-Key", "one") }()
	<-provider.arrived

	time.Sleep(4 * time.Second) // longer than a claim lasts unless it is renewed
	otp.Post(sendPath, send, "Idempotency-Key", "one").Expect(409, "code", "idempotency_conflict")
	otp.Post(sendPath, body{"to": bob, "ip": home}).Expect(503, "code", "unavailable")
	otp.Post(checkPath, body{"to": alice, "code": "1"}).Expect(422)

	close(provider.proceed)
	(<-answer).Expect(201)
	otp.Post(sendPath, body{"to": bob, "ip": home}).Expect(201)
}

func TestAReceiptReachesTheVerificationAndTheLog(t *testing.T) {
	t.Parallel()
	const secret = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3"
	gateway := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	defer gateway.Close()
	otp := servertest.Start(t, "countries: all\nbudget: none\nproviders: [{name: main, type: webhook, url: '"+gateway.URL+"', secret: "+secret+"}]", server.Settings{})
	id := otp.Post(sendPath, body{"to": alice, "ip": home}).Expect(201).Text("id")

	receipt, now := `{"id":"`+id+`","status":"delivered"}`, time.Now()
	signer, _ := standardwebhooks.NewWebhook(secret)
	signature, _ := signer.Sign("msg_1", now, []byte(receipt))
	post := func(signature string) servertest.Response {
		return otp.Do("", "POST", "/v1/receipts/main", receipt,
			"webhook-id", "msg_1", "webhook-timestamp", strconv.FormatInt(now.Unix(), 10), "webhook-signature", signature)
	}
	post("v1,AAAA").Expect(401)
	otp.Do(servertest.APIKey, "GET", sendPath+"/"+id, nil).Expect(200, "delivery", "")
	post(signature).Expect(200)
	post(signature).Expect(200)
	otp.Do(servertest.APIKey, "GET", sendPath+"/"+id, nil).Expect(200, "delivery", "delivered")

	events := otp.Events(audit.Filter{Outcome: audit.Delivered})
	if len(events) != 1 || events[0].Phone != alice || events[0].App != "default" || events[0].Provider != "main" {
		t.Errorf("the log has %+v", events)
	}
}
