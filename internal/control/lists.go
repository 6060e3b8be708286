package control

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/otp/otp/internal/database"
	"github.com/otp/otp/internal/field"
)

const (
	// rowsPerWrite keeps each transaction short, so that an import delays no other change for long.
	rowsPerWrite = 5000
	keepRemoved  = 24 * time.Hour
)

// Add stores entries, stamped with the time, in place of any with the same List, Kind and Value.
// It stores none unless all are valid. If the database fails part way through a long import,
// the first part stays, and it is safe to add them all again.
func (s *Store) Add(ctx context.Context, entries ...Entry) error {
	now := time.Now()
	for i := range entries {
		if err := entries[i].validate(now); err != nil {
			return inList(entries, i, err)
		}
	}
	_, err := s.writeEntries(ctx, entries, now, `
		INSERT INTO list_entries (list, kind, value, note, added_by, expires_at, added_at, version)
		SELECT e.value->>0, e.value->>1, e.value->>2, e.value->>3, e.value->>4, CAST(e.value->>5 AS bigint), $2, $3
		FROM %s($1) AS e WHERE true
		ON CONFLICT (list, kind, value) DO UPDATE SET note = excluded.note, added_by = excluded.added_by,
			expires_at = excluded.expires_at, added_at = excluded.added_at, version = excluded.version, removed_at = 0`)
	return wrap("add to the lists", err)
}

// Remove takes out the entries with the same List, Kind and Value, and says how many there were.
func (s *Store) Remove(ctx context.Context, entries ...Entry) (int, error) {
	for i := range entries {
		if err := entries[i].validateIdentity(); err != nil {
			return 0, inList(entries, i, err)
		}
	}
	removed, err := s.writeEntries(ctx, entries, time.Now(), `
		UPDATE list_entries SET removed_at = $2, version = $3
		WHERE (list, kind, value) IN (SELECT e.value->>0, e.value->>1, e.value->>2 FROM %s($1) AS e)
			AND removed_at = 0 AND expires_at NOT BETWEEN 1 AND $2`)
	return removed, wrap("remove from the lists", err)
}

func inList(entries []Entry, i int, err error) error {
	if len(entries) == 1 {
		return err
	}
	return field.Within(fmt.Sprintf("entries[%d]", i), err)
}

// writeEntries runs a statement on entries, some at a time. It gets them as a JSON array in $1,
// which both databases can read, the time in $2 and the version in $3.
func (s *Store) writeEntries(ctx context.Context, entries []Entry, now time.Time, statement string) (total int, err error) {
	elements := "json_each"
	if s.db.Dialect == database.Postgres {
		elements = "jsonb_array_elements"
	}
	statement = fmt.Sprintf(statement, elements)
	for chunk := range slices.Chunk(entries, rowsPerWrite) {
		array, err := json.Marshal(distinctRows(chunk))
		if err != nil {
			return total, err
		}
		var changed int
		err = s.listsFeed.write(ctx, func(tx *sql.Tx, version int64) (err error) {
			changed, err = exec(ctx, tx, statement, string(array), now.UnixMilli(), version)
			return err
		})
		if err != nil {
			return total, err
		}
		total += changed
	}
	return total, nil
}

// distinctRows keeps the last of entries that repeat: Postgres will not change a row twice at once.
func distinctRows(entries []Entry) [][]any {
	rows := make([][]any, 0, len(entries))
	seen := make(map[[3]string]bool, len(entries))
	for _, e := range slices.Backward(entries) {
		if identity := [3]string{string(e.List), string(e.Kind), e.Value}; !seen[identity] {
			seen[identity] = true
			rows = append(rows, []any{e.List, e.Kind, e.Value, e.Note, e.By, toMillis(e.Expires)})
		}
	}
	return rows
}

// sweep removes entries that have expired, which frees their memory on every instance,
// and deletes the rows of those removed long ago.
func (s *Store) sweep(ctx context.Context, now time.Time) error {
	const some = `(list, kind, value) IN (SELECT list, kind, value FROM list_entries WHERE %s LIMIT %d)`
	const expired, stale = `expires_at > 0 AND expires_at <= $1 AND removed_at = 0`, `removed_at > 0 AND removed_at <= $1`

	err := s.whileAny(ctx, expired, now, func(tx *sql.Tx, version int64) error {
		_, err := exec(ctx, tx, `UPDATE list_entries SET removed_at = $1, version = $2 WHERE `+fmt.Sprintf(some, expired, rowsPerWrite), now.UnixMilli(), version)
		return err
	})
	if err != nil {
		return err
	}
	longAgo := now.Add(-keepRemoved)
	return s.whileAny(ctx, stale, longAgo, func(tx *sql.Tx, _ int64) error {
		var purged int64
		rows, err := tx.QueryContext(ctx, `DELETE FROM list_entries WHERE `+fmt.Sprintf(some, stale, rowsPerWrite)+` RETURNING version`, longAgo.UnixMilli())
		err = eachRow(rows, err, func() error {
			var version int64
			err := rows.Scan(&version)
			purged = max(purged, version)
			return err
		})
		if err == nil {
			_, err = exec(ctx, tx, `UPDATE control_feeds SET purged = $1 WHERE name = $2 AND purged < $1`, purged, s.listsFeed.name)
		}
		return err
	})
}

// whileAny repeats a change until no row meets the condition, whose $1 is cutoff.
func (s *Store) whileAny(ctx context.Context, condition string, cutoff time.Time, change func(*sql.Tx, int64) error) error {
	for {
		var found bool
		err := s.db.SQL.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM list_entries WHERE `+condition+`)`, cutoff.UnixMilli()).Scan(&found)
		if err != nil || !found {
			return err
		}
		if err := s.listsFeed.write(ctx, change); err != nil {
			return err
		}
	}
}
