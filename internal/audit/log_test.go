package audit

import (
	"context"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/otp/otp/internal/database"
	"github.com/otp/otp/internal/testenv"
)

const somePhone = "+447400123456"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openDB(t testing.TB, url string) *database.DB {
	t.Helper()
	db, err := database.Open(url, t.TempDir())
	check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// onBoth runs a test on Postgres and on SQLite.
func onBoth(t *testing.T, test func(*testing.T, *database.DB)) {
	t.Parallel()
	t.Run("postgres", func(t *testing.T) { t.Parallel(); test(t, openDB(t, testenv.Postgres(t))) })
	t.Run("sqlite", func(t *testing.T) { t.Parallel(); test(t, openDB(t, "")) })
}

func openLog(t testing.TB, o Options) *Log {
	t.Helper()
	if o.Dir == "" {
		o.Dir = t.TempDir()
	}
	o.Logger = slog.New(slog.DiscardHandler)
	l, err := Open(o)
	check(t, err)
	t.Cleanup(func() {
		ended, cancel := context.WithCancel(context.Background())
		cancel()
		_ = l.Close(ended)
	})
	return l
}

// ship records events and waits until they are in the database.
func ship(t testing.TB, l *Log, events ...*Event) {
	t.Helper()
	check(t, l.Record(events...))
	check(t, l.Flush(t.Context()))
}

func number(t testing.TB, db *database.DB, query string) (n int64) {
	t.Helper()
	check(t, db.SQL.QueryRowContext(t.Context(), query).Scan(&n))
	return n
}

func wantNumber(t testing.TB, db *database.DB, query string, want int64) {
	t.Helper()
	if got := number(t, db, query); got != want {
		t.Errorf("%s = %d, want %d", query, got, want)
	}
}

// wantTotal checks that the rows and the counts of each step all stand for so many events.
func wantTotal(t testing.TB, db *database.DB, want int64) {
	t.Helper()
	wantNumber(t, db, `SELECT sum(count) FROM audit_events`, want)
	for _, step := range []string{"minute", "hour", "day"} {
		wantNumber(t, db, `SELECT sum(count) FROM audit_counts WHERE step = '`+step+`'`, want)
	}
}

func recently() time.Time { return time.Now().UTC().Truncate(time.Minute).Add(-time.Minute) }

func rejection(at time.Time, phone int) *Event {
	return &Event{
		At: at, App: "default", Action: Send, Outcome: Rejected, Code: "rate_limited", Rule: "phone-minute",
		Phone: fmt.Sprintf("+4474%08d", phone), Country: "GB", IP: "192.0.2.1", Stack: "send",
		Limit: 1, Seen: 1, RetryAfter: 42, PolicyVersion: "3f2a9c1d", TraceID: fmt.Sprintf("%032x", phone),
	}
}

func sent(at time.Time, phone int) *Event {
	return &Event{
		At: at, App: "default", Action: Send, Outcome: Sent, Phone: fmt.Sprintf("+4474%08d", phone), Country: "GB",
		IP: "192.0.2.1", Provider: "main", Cost: 42_500, PolicyVersion: "3f2a9c1d",
		TraceID: fmt.Sprintf("%032x", phone), VerificationID: fmt.Sprintf("%032x", phone),
	}
}

func TestLikeRejectionsOfOneSecondFold(t *testing.T) {
	onBoth(t, func(t *testing.T, db *database.DB) {
		l, at := openLog(t, Options{DB: db}), recently()
		for i := range 30 {
			e := rejection(at.Add(time.Duration(i)*50*time.Millisecond), 1)
			e.TraceID, e.Seen, e.RetryAfter = fmt.Sprint("trace", i), int64(i), int64(60-i)
			check(t, l.Record(e))
		}
		ship(t, l, rejection(at, 2), sent(at, 1), sent(at, 1))
		check(t, l.expire(t.Context()))

		wantTotal(t, db, 33)
		wantNumber(t, db, `SELECT count(*) FROM audit_events`, 5)
		wantNumber(t, db, `SELECT count FROM audit_events WHERE trace_id = 'trace0'`, 20)
		wantNumber(t, db, `SELECT count FROM audit_events WHERE trace_id = 'trace20'`, 10)
	})
}
