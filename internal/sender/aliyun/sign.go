package aliyun

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/otp/otp/internal/sender/outbound"
)

const algorithm = "ACS3-HMAC-SHA256"

// call is a POST to / whose parameters are all in the query, as in Alibaba Cloud's RPC style.
type call struct {
	host, action, version, nonce string
	at                           time.Time
	query                        url.Values
}

// sign returns the query and the headers of the call, signed by version 3 of the scheme.
func (c call) sign(keyID, secret string) (query string, headers []outbound.Header) {
	query = strings.ReplaceAll(c.query.Encode(), "+", "%20")
	noBody := fmt.Sprintf("%x", sha256.Sum256(nil))
	headers = []outbound.Header{ // in the order of their names, as they are signed
		{Name: "host", Value: c.host},
		{Name: "x-acs-action", Value: c.action},
		{Name: "x-acs-content-sha256", Value: noBody},
		{Name: "x-acs-date", Value: c.at.UTC().Format(time.RFC3339)},
		{Name: "x-acs-signature-nonce", Value: c.nonce},
		{Name: "x-acs-version", Value: c.version},
	}
	var lines strings.Builder
	names := make([]string, len(headers))
	for i, h := range headers {
		fmt.Fprintf(&lines, "%s:%s\n", h.Name, h.Value)
		names[i] = h.Name
	}
	signed := strings.Join(names, ";")
	canonical := strings.Join([]string{"POST", "/", query, lines.String(), signed, noBody}, "\n")
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "%s\n%x", algorithm, sha256.Sum256([]byte(canonical)))
	return query, append(headers,
		outbound.Header{Name: "Authorization", Value: fmt.Sprintf("%s Credential=%s,SignedHeaders=%s,Signature=%x", algorithm, keyID, signed, mac.Sum(nil))},
		outbound.Header{Name: "Accept", Value: "application/json"},
	)
}
