package demo_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/otp/otp/internal/demo"
	"github.com/otp/otp/internal/testenv"
)

func TestDemoShowsAnAttackAndLeavesNothing(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	t.Setenv("OTP_POLICY", "/no/such/policy.yaml")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	keys, ended := make(chan string, 1), make(chan error, 1)
	go func() {
		ended <- demo.Run(ctx, listener, demo.Options{History: 10 * time.Minute, Ready: func(key string) { keys <- key }})
	}()
	var key string
	select {
	case key = <-keys:
	case err := <-ended:
		t.Fatal(err)
	}

	jar, _ := cookiejar.New(nil)
	client, dashboard := http.Client{Jar: jar}, "http://"+listener.Addr().String()+"/dashboard"
	read := func(response *http.Response, err error) string {
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		page, _ := io.ReadAll(response.Body)
		return string(page)
	}
	overview := read(client.PostForm(dashboard+"/sign-in", url.Values{"key": {key}}))
	for _, want := range []string{"pumping-range", "United Kingdom", "per verification"} {
		if !strings.Contains(overview, want) {
			t.Errorf("the first page lacks %q", want)
		}
	}
	// The history makes none of these: they are the detector's and the limiter's own.
	for page, want := range map[string]string{
		"":                           "SMS pumping detected",
		"/rejections?rule=ip-minute": "This IP had reached its limit",
		"/lookup?q=" + url.QueryEscape(demo.Customer): "refused by the limit phone-minute",
	} {
		testenv.Eventually(t, want, func() bool { return strings.Contains(read(client.Get(dashboard+page)), want) })
	}

	client.CloseIdleConnections()
	stop()
	if err := <-ended; err != nil {
		t.Error(err)
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("the demo left %v", left)
	}
}
