package main_test

import (
	"os"
	"strings"
	"testing"

	"github.com/otp/otp/internal/server"
	"github.com/otp/otp/internal/server/servertest"
	"github.com/otp/otp/internal/store"
	"github.com/otp/otp/internal/testenv"
)

func TestDoctorChangesNothingAndNamesEachFix(t *testing.T) {
	t.Parallel()
	redis, postgres := testenv.Redis(t), testenv.Postgres(t)
	c := newConsole(t, "OTP_REDIS_URL="+redis.URL, "OTP_DATABASE_URL="+postgres)
	for range 2 {
		c.run(0, "doctor", "otp-data will be made", "tables will be made")
	}
	if files, _ := os.ReadDir(c.dir); len(files) > 0 || redis.Client().DBSize(t.Context()).Val() > 0 {
		t.Errorf("the doctor left keys in Redis, or the files %v", files)
	}

	servertest.Start(t, "", server.Settings{Redis: store.Options{URL: redis.URL}, DatabaseURL: postgres})
	c.run(0, "doctor --secret "+servertest.Secret)
	c.run(1, "doctor", "the same OTP_SECRET")
	c.run(1, "doctor --secret "+servertest.Secret+" --database-url "+testenv.Postgres(t), "another database")

	c.write("policy.yaml", "codes:\n  lengtth: 6\n")
	nobody := testenv.FreeAddr(t)
	report := c.run(1, "doctor --policy policy.yaml --data-dir policy.yaml/data --redis-url redis://:hunter2@"+nobody+" --database-url postgres://otp:hunter2@"+nobody,
		"policy.yaml:2", "set OTP_DATA_DIR", "start Postgres", "start Redis", "faults to fix: 4")
	if strings.Contains(report, "hunter2") {
		t.Errorf("a password is in the report:\n%s", report)
	}
}

func TestPolicyCommandsNeedNoServiceAndNoSecrets(t *testing.T) {
	t.Parallel()
	c := newConsole(t)
	c.write("policy.yaml", `
countries: [ES]
budget: none
providers: [{name: main, type: webhook, url: "https://sms.example.com/send", secret: "${WEBHOOK_SECRET}"}]
templates: [{locale: es, text: "Tu código es {{code}}. `+strings.Repeat("No lo compartas. ", 7)+`Adios"}]
`)
	c.run(0, "policy check policy.yaml", "is valid", "WEBHOOK_SECRET", "UCS-2", "'ó'", "3 parts")
	c.run(0, "policy show policy.yaml", "phone-minute", "sms.example.com")
	c.run(0, "policy check", "The default policy is valid")
	c.run(0, "policy schema", `"$schema"`)
	c.write("bad.yaml", "codes:\n  lengtth: 6\n")
	c.run(1, "policy check bad.yaml", "bad.yaml:2", "length")
}
