package audit

import (
	"context"
	"math"
)

// tally is the sum of the events of one kind in one minute.
type tally struct {
	count, cost int64
	withoutIP   int64
	// The two are equal if all the events that had an IP came from one client.
	minClient, maxClient int64
}

func addTally(tallies *table[tally], v *view) {
	period := v.number[numberAt] / minute
	t, slot := tallies.find(period, v.kind)
	if t == nil {
		tallies.put(slot, period, v.kind, tally{minClient: math.MaxInt64, maxClient: math.MinInt64})
		t, _ = tallies.find(period, v.kind)
	}
	t.count += v.number[numberCount]
	t.cost += v.number[numberCost]
	if v.has(numberClient) {
		t.minClient, t.maxClient = min(t.minClient, v.number[numberClient]), max(t.maxClient, v.number[numberClient])
	} else if v.number[numberSummary] == 0 {
		t.withoutIP += v.number[numberCount]
	}
}

// everyStep repeats each row for the minute, hour and day that it falls in. Its first cell is a time in seconds.
const everyStep = `%s, (SELECT 60 AS step UNION ALL SELECT 3600 UNION ALL SELECT 86400) AS steps`

const addCounts = `
	INSERT INTO audit_tallies AS t
		(step, at, app, action, outcome, code, rule, country, provider, count, cost, without_ip, min_client, max_client)
	SELECT step, CAST(value->>0 AS bigint) / step * step,
		value->>1, value->>2, value->>3, value->>4, value->>5, value->>6, value->>7,
		sum(CAST(value->>8 AS bigint)), sum(CAST(value->>9 AS bigint)), sum(CAST(value->>10 AS bigint)),
		min(CAST(value->>11 AS bigint)), max(CAST(value->>12 AS bigint))
	FROM ` + everyStep + ` GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9
	ON CONFLICT (step, at, app, action, outcome, code, rule, country, provider) DO UPDATE SET
		count = t.count + excluded.count,
		cost = t.cost + excluded.cost,
		without_ip = t.without_ip + excluded.without_ip,
		min_client = CASE WHEN t.min_client < excluded.min_client THEN t.min_client ELSE excluded.min_client END,
		max_client = CASE WHEN t.max_client > excluded.max_client THEN t.max_client ELSE excluded.max_client END`

func (s store) saveTallies(ctx context.Context, w *writer, tallies *table[tally]) error {
	rows := make([][]any, len(tallies.entries))
	for i, e := range tallies.entries {
		var kind [kindTexts][]byte
		readTexts(tallies.data(&e), kind[:])
		row := []any{e.period * 60}
		for _, text := range kind {
			row = append(row, string(text))
		}
		rows[i] = append(row, e.value.count, e.value.cost, e.value.withoutIP, e.value.minClient, e.value.maxClient)
	}
	return s.withRows(ctx, w.Tx, addCounts, rows)
}
