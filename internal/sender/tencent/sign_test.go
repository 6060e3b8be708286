package tencent

import (
	"testing"
	"time"
)

// The worked example of Tencent Cloud's "Signature v3". In Beijing it is already the next day,
// and the scope must still hold the date in UTC.
func TestSignatureMatchesThePublishedExample(t *testing.T) {
	body := `{"Limit": 1, "Filters": [{"Values": ["\u672a\u547d\u540d"], "Name": "instance-name"}]}`
	at := time.Unix(1551113065, 0).In(time.FixedZone("CST", 8*3600))
	got := authorization("id", "Gu5t9xGARNpq86cd98joQYCN3EXAMPLE", "cvm", "cvm.tencentcloudapi.com", at, []byte(body))
	want := "TC3-HMAC-SHA256 Credential=id/2019-02-25/cvm/tc3_request, SignedHeaders=content-type;host, " +
		"Signature=72e494ea809ad7a8c8f7a4507b9bddcbaa8e581f516e8da2f66e2c5a96525168"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
