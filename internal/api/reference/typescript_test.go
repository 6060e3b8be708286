package reference_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/otp/otp/internal/server"
	"github.com/otp/otp/internal/server/servertest"
	"github.com/otp/otp/internal/testenv"
)

func TestAGeneratedTypeScriptClientCompletesAVerification(t *testing.T) {
	t.Parallel()
	instance := servertest.Start(t, "", server.Settings{Test: true})
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/typescript")))
	must(t, os.WriteFile(filepath.Join(dir, "openapi.json"), []byte(instance.Do("", "GET", "/openapi.json", nil).Expect(200).Raw), 0o600))
	run := func(program string, args ...string) string {
		cmd := testenv.Command(t, program, args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "OTP_URL="+instance.URL, "OTP_API_KEY="+servertest.APIKey)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s %v: %v\n%s", program, args, err, out)
		}
		return strings.TrimSpace(string(out))
	}

	run("npm", "ci", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier")
	run("node", "node_modules/.bin/openapi-typescript", "openapi.json", "--output", "otp.d.ts")
	run("node", "node_modules/.bin/tsc", "--strict", "--skipLibCheck", "--target", "es2022", "--module", "nodenext", "verify.ts")
	if got, want := run("node", "verify.js"), "wrong_code 4\napproved "+phone+"\ntrue"; got != want {
		t.Fatalf("the client printed\n%s\nwant\n%s", got, want)
	}
}
