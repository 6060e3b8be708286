package aliyun

import (
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/otp/otp/internal/sender/outbound"
)

// The worked example of Alibaba Cloud's "V3 request structure and signature".
func TestSignatureMatchesThePublishedExample(t *testing.T) {
	_, headers := call{
		host: "ecs.cn-shanghai.aliyuncs.com", action: "RunInstances", version: "2014-05-26", nonce: "3156853299f313e23d1673dc12e1703d",
		at:    time.Date(2023, 10, 26, 18, 22, 32, 0, time.FixedZone("CST", 8*3600)),
		query: url.Values{"RegionId": {"cn-shanghai"}, "ImageId": {"win2019_1809_x64_dtc_zh-cn_40G_alibase_20230811.vhd"}},
	}.sign("YourAccessKeyId", "YourAccessKeySecret")
	want := outbound.Header{Name: "Authorization", Value: "ACS3-HMAC-SHA256 Credential=YourAccessKeyId," +
		"SignedHeaders=host;x-acs-action;x-acs-content-sha256;x-acs-date;x-acs-signature-nonce;x-acs-version," +
		"Signature=06563a9e1b43f5dfe96b81484da74bceab24a1d853912eee15083a6f0f3283c0"}
	if !slices.Contains(headers, want) {
		t.Errorf("headers = %v, want among them %v", headers, want)
	}
}

func TestQueryIsEncodedAsRFC3986Says(t *testing.T) {
	if query, _ := (call{query: url.Values{"v": {"a b*c~+签"}}}).sign("", ""); query != "v=a%20b%2Ac~%2B%E7%AD%BE" {
		t.Errorf("query = %s", query)
	}
}
