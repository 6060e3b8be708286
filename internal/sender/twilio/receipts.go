package twilio

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/otp/otp/internal/sender"
)

// Receipts reads a status callback. Its signature covers the URL that Twilio was given, which is
// rebuilt from the policy: behind a proxy, the request's own host and scheme are not that URL's.
func (p *Provider) Receipts(callback sender.Callback) ([]sender.Receipt, sender.Answer, error) {
	if p.cfg.ReceiptURL == "" {
		return nil, sender.Answer{}, sender.ErrNoReceipts
	}
	form, err := url.ParseQuery(string(callback.Body))
	if err != nil || !signed(p.cfg.AuthToken, p.cfg.ReceiptURL+"?"+callback.Query.Encode(), form, callback.Header.Get("X-Twilio-Signature")) {
		return nil, sender.Answer{}, sender.ErrUnauthenticated
	}
	answer := sender.Answer{ContentType: "text/xml", Body: []byte("<Response/>")}
	status := form.Get("MessageStatus")
	if status != "delivered" && status != "undelivered" && status != "failed" {
		return nil, answer, nil
	}
	return []sender.Receipt{{
		VerificationID: callback.Query.Get("id"),
		MessageID:      form.Get("MessageSid"),
		Delivered:      status == "delivered",
		Detail:         strings.TrimSpace(status + " " + form.Get("ErrorCode")),
	}}, answer, nil
}

// signed accepts the URL with and without its port, as Twilio's own validators do.
func signed(authToken, rawURL string, form url.Values, signature string) bool {
	u, err := url.Parse(rawURL)
	if err != nil {
		return false
	}
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	withPort := net.JoinHostPort(u.Hostname(), port)
	for _, u.Host = range []string{withPort, strings.TrimSuffix(withPort, ":"+port)} {
		mac := hmac.New(sha1.New, []byte(authToken))
		mac.Write([]byte(u.String()))
		for _, name := range slices.Sorted(maps.Keys(form)) {
			mac.Write([]byte(name + form.Get(name)))
		}
		if sender.Same(signature, base64.StdEncoding.EncodeToString(mac.Sum(nil))) {
			return true
		}
	}
	return false
}
