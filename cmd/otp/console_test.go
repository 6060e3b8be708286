package main_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/otp/otp/internal/server"
	"github.com/otp/otp/internal/server/servertest"
	"github.com/otp/otp/internal/testenv"
)

// console runs the real program in a folder of its own, with no variables but those it is given.
type console struct {
	t   *testing.T
	dir string
	env []string
}

func newConsole(t *testing.T, env ...string) *console {
	t.Helper()
	// Under the race detector, a program otherwise waits a second as it exits.
	return &console{t, t.TempDir(), append(env, "GORACE=atexit_sleep_ms=0")}
}

// consoleAt starts an instance, and returns an admin's console for it.
func consoleAt(t *testing.T, policy string, settings server.Settings) (*console, *servertest.Instance) {
	t.Helper()
	i := servertest.Start(t, policy, settings)
	return newConsole(t, "OTP_URL="+i.URL, "OTP_ADMIN_KEY="+servertest.AdminKey, "OTP_API_KEY="+servertest.APIKey), i
}

func (c *console) command(args ...string) *exec.Cmd {
	cmd := testenv.Command(c.t, testenv.Binary(c.t), args...)
	cmd.Dir, cmd.Env = c.dir, c.env
	return cmd
}

// run returns standard output, and stops the test unless the line ends with the status and prints all that is wanted.
func (c *console) run(status int, line string, wanted ...string) string {
	c.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := c.command(strings.Fields(line)...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	printed := stdout.String() + stderr.String()
	if cmd.ProcessState.ExitCode() != status {
		c.t.Fatalf("otp %s: %v; want the status %d\n%s", line, err, status, printed)
	}
	for _, want := range wanted {
		if !strings.Contains(printed, want) {
			c.t.Fatalf("otp %s did not print %q:\n%s", line, want, printed)
		}
	}
	return stdout.String()
}

func (c *console) write(name, content string) {
	c.t.Helper()
	if err := os.WriteFile(filepath.Join(c.dir, name), []byte(content), 0o600); err != nil {
		c.t.Fatal(err)
	}
}
