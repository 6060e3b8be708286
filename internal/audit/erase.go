package audit

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
	"strings"
	"time"
)

// personalTexts are those that name a person or lead to one.
var personalTexts = []int{textPhone, textIP, textAccount, textVerificationID, textMessageID, textDetail, textTraceID}

// ErasePhone removes what is personal from the events of a phone, given in E.164, and returns the number of
// rows that it changed. The rows stay, so that counts do. Events that are still in a journal, here or on
// another instance, are erased as they arrive. Later events are recorded as usual.
func (l *Log) ErasePhone(ctx context.Context, phone string) (int64, error) {
	return l.erase(ctx, Phones, phone)
}

// EraseAccount is like ErasePhone for an account, as subject.ParseAccount spells it, in all apps.
func (l *Log) EraseAccount(ctx context.Context, account string) (int64, error) {
	return l.erase(ctx, Accounts, account)
}

func (l *Log) erase(ctx context.Context, dimension Dimension, name string) (int64, error) {
	now := time.Now().UnixMicro()
	err := l.write(ctx, func(w *writer) error {
		_, err := w.ExecContext(ctx, `INSERT INTO audit_erasures (digest, at) VALUES ($1, $2)`,
			digest(l.options.Secret, dimension, []byte(name)), now)
		if err != nil {
			return err
		}
		if _, err = w.ExecContext(ctx, `UPDATE audit_head SET erased_at = $1`, max(now, w.erasedAt)); err != nil {
			return err
		}
		_, err = w.ExecContext(ctx, `DELETE FROM audit_tops WHERE step IN (60, 3600, 86400) AND dimension = $1 AND name = $2`,
			string(dimension), name)
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("erase: %w", err)
	}
	// Every batch from here on sees the erasure, so the long part holds up no shipper.
	columns := []string{"client", "host"}
	for _, text := range personalTexts {
		columns = append(columns, textColumns[text])
	}
	result, err := l.db.SQL.ExecContext(ctx,
		`UPDATE audit_rows SET `+strings.Join(columns, " = NULL, ")+` = NULL WHERE `+string(dimension)+` = $1`, name)
	if err != nil {
		return 0, fmt.Errorf("erase: %w", err)
	}
	return result.RowsAffected()
}

func digest(secret []byte, dimension Dimension, name []byte) string {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte("audit erasure of " + dimension + " "))
	mac.Write(name)
	return hex.EncodeToString(mac.Sum(nil))
}

// erasures are the times at which phones and accounts were erased.
type erasures struct {
	secret []byte
	at     map[string]int64 // by digest
}

// erasures returns those that bear on events from a time on. Nearly always there are none.
func (l *Log) erasures(ctx context.Context, w *writer, since int64) (erasures, error) {
	e := erasures{secret: l.options.Secret}
	if since > w.erasedAt {
		return e, nil
	}
	e.at = map[string]int64{}
	var (
		digest string
		at     int64
	)
	err := each(ctx, w, `SELECT digest, at FROM audit_erasures WHERE at >= $1 ORDER BY at`, []any{since},
		[]any{&digest, &at}, func() { e.at[digest] = at })
	return e, err
}

func (e erasures) covers(dimension Dimension, name []byte, at int64) bool {
	return len(e.at) > 0 && len(name) > 0 && at <= e.at[digest(e.secret, dimension, name)]
}

// from yields rows with the erasures applied.
func (e erasures) from(rows iter.Seq[*view]) iter.Seq[*view] {
	return func(yield func(*view) bool) {
		for v := range rows {
			if at := v.number[numberAt]; e.covers(Phones, v.text[textPhone], at) || e.covers(Accounts, v.text[textAccount], at) {
				for _, text := range personalTexts {
					v.text[text] = nil
				}
			}
			if !yield(v) {
				return
			}
		}
	}
}
