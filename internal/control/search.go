package control

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nyaruka/phonenumbers"

	"github.com/otp/otp/internal/field"
)

const defaultPage, maxPage = 100, 1000

// Query asks for a page of entries. A field left empty narrows nothing.
type Query struct {
	List   List
	Kind   Kind
	Search string // part of a value or a note, in either case; a number may be spaced in any way
	Limit  int    // 100 if 0, and at most 1000
	Cursor string // the Next of the page before
}

// Page holds entries that are in force, the latest change first.
type Page struct {
	Entries []Entry `json:"entries"`
	Next    string  `json:"next_cursor,omitzero"`
}

// position is the last row of a page.
type position struct {
	Version int64  `json:"n"`
	List    string `json:"l"`
	Kind    string `json:"k"`
	Value   string `json:"v"`
}

// Entries reads a page of the lists from the database.
func (s *Store) Entries(ctx context.Context, q Query) (Page, error) {
	last, err := q.validate()
	if err != nil {
		return Page{}, err
	}
	if err := s.db.Ready(ctx); err != nil {
		return Page{}, err
	}
	limit := cmp.Or(q.Limit, defaultPage)
	where, args := q.conditions(last)
	rows, err := s.db.Reports.QueryContext(ctx, fmt.Sprintf(`SELECT %s, version FROM list_entries WHERE %s
		ORDER BY version DESC, list DESC, kind DESC, value DESC LIMIT %d`, rowColumns, where, limit+1), args...)
	var page Page
	err = eachRow(rows, err, func() error {
		if len(page.Entries) == limit {
			cursor, err := json.Marshal(last)
			page.Next = base64.RawURLEncoding.EncodeToString(cursor)
			return err
		}
		var r row
		err := r.scan(rows, &last.Version)
		last.List, last.Kind, last.Value = string(r.list), string(r.kind), r.value
		page.Entries = append(page.Entries, r.entry())
		return err
	})
	return page, wrap("read the lists", err)
}

func (q *Query) validate() (position, error) {
	last := position{Version: math.MaxInt64}
	switch {
	case q.List != "" && !q.List.valid():
		return last, errList
	case q.Kind != "" && !q.Kind.valid():
		return last, errKind
	case q.Limit < 0 || q.Limit > maxPage:
		return last, field.Errorf("limit", "must be from 1 to %d", maxPage)
	case !isPlain(q.Search):
		return last, notPlain("search")
	case q.Cursor == "":
		return last, nil
	}
	cursor, err := base64.RawURLEncoding.DecodeString(q.Cursor)
	if err != nil || json.Unmarshal(cursor, &last) != nil || !isPlain(last.List) || !isPlain(last.Kind) || !isPlain(last.Value) {
		return last, field.Errorf("cursor", "is not one that a page gave: pass it on unchanged, or leave it out to start again")
	}
	return last, nil
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

func (q *Query) conditions(last position) (where string, args []any) {
	arg := func(value any) string {
		args = append(args, value)
		return fmt.Sprintf("$%d", len(args))
	}
	where = fmt.Sprintf(`(version, list, kind, value) < (%s, %s, %s, %s) AND removed_at = 0 AND expires_at NOT BETWEEN 1 AND %s`,
		arg(last.Version), arg(last.List), arg(last.Kind), arg(last.Value), arg(time.Now().UnixMilli()))
	if q.List != "" {
		where += ` AND list = ` + arg(string(q.List))
	}
	if q.Kind != "" {
		where += ` AND kind = ` + arg(string(q.Kind))
	}
	if search := strings.TrimSpace(q.Search); search != "" {
		part := "%" + likeEscaper.Replace(search) + "%"
		where += fmt.Sprintf(` AND (lower(value) LIKE %s ESCAPE '\' OR lower(note) LIKE lower(%s) ESCAPE '\'`, arg(strings.ToLower(part)), arg(part))
		// Zeros in front are a trunk or an international prefix, which no stored number has.
		if number := strings.TrimLeft(phonenumbers.NormalizeDigitsOnly(search), "0"); number != "" && looksLikeNumber(search) {
			where += ` OR value LIKE ` + arg("+%"+number+"%")
		}
		where += `)`
	}
	return where, args
}
