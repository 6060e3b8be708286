package database_test

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/otp/otp/internal/database"
	"github.com/otp/otp/internal/testenv"
)

func open(t *testing.T, url, dir string) *database.DB {
	t.Helper()
	db, err := database.Open(url, dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// startTogether migrates from several instances at once, and returns the identity that they all see.
func startTogether(t *testing.T, url, dir string) string {
	t.Helper()
	var group errgroup.Group
	ids := make([]string, 5)
	for i := range ids {
		db := open(t, url, dir)
		group.Go(func() (err error) {
			ids[i], err = db.Identity(t.Context())
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	for _, id := range ids {
		if len(id) != 32 || id != ids[0] {
			t.Fatalf("identities = %q, want one of 32 digits", ids)
		}
	}
	return ids[0]
}

func TestSQLiteIsPrivateAndMigratesOnce(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "odd ?#% name")
	if startTogether(t, "", dir) == startTogether(t, "", t.TempDir()) {
		t.Error("two databases have one identity")
	}
	for _, name := range []string{"otp.db", "otp.db-wal"} {
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v; want mode 0600", name, info, err)
		}
	}
}

func TestErrorsHoldNoPassword(t *testing.T) {
	t.Parallel()
	for _, url := range []string{
		"postgres://otp:hunter2%zz@127.0.0.1/otp",
		"postgres://127.0.0.1:1/hunter2@127.0.0.1/otp",
		"postgres://otp:hunter2@127.0.0.1/otp?sslmode=sometimes",
		"mysql://otp:hunter2@127.0.0.1/otp",
	} {
		_, err := database.Open(url, "")
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Open(%q) = %v, want an error without the password", url, err)
		}
	}
}

func TestInstancesMigratePostgresOnce(t *testing.T) {
	t.Parallel()
	direct := startTogether(t, testenv.Postgres(t), "")
	if direct == startTogether(t, testenv.PgBouncer(t, testenv.Postgres(t)), "") {
		t.Error("two databases have one identity")
	}
}

func TestOpeningDoesNotWaitForPostgres(t *testing.T) {
	t.Parallel()
	address, err := url.Parse(testenv.Postgres(t))
	if err != nil {
		t.Fatal(err)
	}
	proxy := testenv.Proxy(t, address.Host)
	proxy.Cut()
	address.Host, address.User = proxy.Addr, url.UserPassword(address.User.Username(), "hunter2")
	db := open(t, address.String(), "")
	if err := db.Ready(t.Context()); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("Ready = %v, want an error without the password", err)
	}
	proxy.Restore()
	if err := db.Ready(t.Context()); err != nil {
		t.Errorf("Ready = %v once Postgres is back", err)
	}
}
