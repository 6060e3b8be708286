package tencent

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"time"
)

const (
	algorithm     = "TC3-HMAC-SHA256"
	contentType   = "application/json; charset=utf-8"
	signedHeaders = "content-type;host"
)

// authorization signs a POST of JSON to /, by version 3 of Tencent Cloud's scheme.
func authorization(secretID, secretKey, service, host string, at time.Time, body []byte) string {
	canonical := fmt.Appendf(nil, "POST\n/\n\ncontent-type:%s\nhost:%s\n\n%s\n%x", contentType, host, signedHeaders, sha256.Sum256(body))
	date := at.UTC().Format(time.DateOnly)
	scope := date + "/" + service + "/tc3_request"
	toSign := fmt.Sprintf("%s\n%d\n%s\n%x", algorithm, at.Unix(), scope, sha256.Sum256(canonical))

	// Each step is keyed by the one before, and the last is the signature.
	sum := []byte("TC3" + secretKey)
	for _, step := range []string{date, service, "tc3_request", toSign} {
		mac := hmac.New(sha256.New, sum)
		mac.Write([]byte(step))
		sum = mac.Sum(nil)
	}
	return fmt.Sprintf("%s Credential=%s/%s, SignedHeaders=%s, Signature=%x", algorithm, secretID, scope, signedHeaders, sum)
}
