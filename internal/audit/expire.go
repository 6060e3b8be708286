package audit

import (
	"context"
	"time"
)

const (
	minuteCountsKept = 48 * time.Hour
	minuteTopsKept   = 3 * time.Hour
	batchesKept      = 24 * time.Hour // how long a follower may stay away
	topsGrace        = 15 * time.Minute
	expireTimeout    = 10 * time.Minute
	deleteChunk      = 5000
)

// pruneTops cuts recent hours down to their leaders, and every day, since a backlog can fill old ones.
// A name that is still being seen is spared, or one that started late could never catch up.
const pruneTops = `
	DELETE FROM audit_tops WHERE (step, dimension, at, outcome, name) IN (
		SELECT step, dimension, at, outcome, name FROM (
			SELECT *, row_number() OVER (PARTITION BY step, dimension, at, outcome ORDER BY count DESC) AS place
			FROM audit_tops
			WHERE dimension IN ('phone', 'range', 'ip', 'account')
				AND (step = 86400 OR step = 3600 AND at >= $1 - CAST(7200 AS bigint))
		) AS ranked WHERE place > 100 AND seen_at < $1)`

// expire deletes what has outlived its retention. Any number of instances may do so at once.
func (l *Log) expire(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, expireTimeout)
	defer cancel()
	now := time.Now()
	ago := func(d time.Duration) time.Time { return now.Add(-d) }
	firstDay := ago(l.options.Retention).Truncate(oneDay)
	const tops = `DELETE FROM audit_tops WHERE dimension IN ('phone', 'range', 'ip', 'account') AND at < $1 AND `

	err := l.write(ctx, func(w *writer) error {
		for statement, before := range map[string]int64{
			`DELETE FROM audit_tallies WHERE at < $1 AND step = 60`:             ago(minuteCountsKept).Unix(),
			`DELETE FROM audit_tallies WHERE at < $1 AND step IN (3600, 86400)`: ago(l.options.CountRetention).Truncate(oneDay).Unix(),
			tops + `step = 60`:                 ago(minuteTopsKept).Unix(),
			tops + `step IN (60, 3600, 86400)`: firstDay.Unix(),
			pruneTops:                          ago(topsGrace).Unix(),
			`DELETE FROM audit_batches WHERE shipped_at < $1`: ago(batchesKept).UnixMicro(),
			`DELETE FROM audit_erasures WHERE at < $1`:        firstDay.UnixMicro(),
		} {
			if _, err := w.ExecContext(ctx, statement, before); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return l.dropRows(ctx, firstDay.UnixMicro())
}

func (l *Log) dropRows(ctx context.Context, before int64) error {
	if l.postgres() {
		return l.write(ctx, func(w *writer) error {
			_, err := w.ExecContext(ctx, `SELECT audit_drop_days($1)`, before/day)
			return err
		})
	}
	// SQLite has one writer, so the shipper must get its turns in between.
	for {
		result, err := l.db.SQL.ExecContext(ctx,
			`DELETE FROM audit_rows WHERE id IN (SELECT id FROM audit_rows WHERE at < $1 LIMIT $2)`, before, deleteChunk)
		if err != nil {
			return err
		}
		if deleted, err := result.RowsAffected(); err != nil || deleted < deleteChunk {
			return err
		}
		time.Sleep(shipEvery)
	}
}
