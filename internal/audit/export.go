package audit

import (
	"bufio"
	"encoding/csv"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const exportBuffer = 64 << 10

// WriteJSONLines writes events, such as those of Reader.Scan, as one JSON object a line.
func WriteJSONLines(w io.Writer, events iter.Seq2[*Event, error]) error {
	buffered := bufio.NewWriterSize(w, exportBuffer)
	encoder := jsontext.NewEncoder(buffered)
	for e, err := range events {
		if err == nil {
			err = json.MarshalEncode(encoder, e)
		}
		if err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// WriteCSV writes events under a header, in a form that spreadsheets read as text and never as formulas.
func WriteCSV(w io.Writer, events iter.Seq2[*Event, error]) error {
	out := csv.NewWriter(bufio.NewWriterSize(w, exportBuffer))
	row := slices.Concat([]string{"at"}, textColumns[:], []string{"count", "limit", "seen", "retry_after", "cost", "summary", "id"})
	if err := out.Write(row); err != nil {
		return err
	}
	for e, err := range events {
		if err != nil {
			return err
		}
		row = append(row[:0], e.At.UTC().Format(time.RFC3339Nano))
		for _, text := range e.texts() {
			row = append(row, inert(*text))
		}
		for _, number := range []int64{e.Count, e.Limit, e.Seen, e.RetryAfter} {
			row = append(row, strconv.FormatInt(number, 10))
		}
		row = append(row, e.Cost.String(), strconv.FormatBool(e.Summary), strconv.FormatInt(e.ID, 10))
		if err := out.Write(row); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// inert puts an apostrophe wherever a formula could start: at the start of the text and,
// since spreadsheets in many countries split rows there, after a semicolon, a tab or a line's end.
func inert(text string) string {
	const formulaStarts = "=+-@＝＋－＠"
	if !strings.ContainsAny(text, formulaStarts) {
		return text
	}
	var out strings.Builder
	atStart := true
	for _, r := range text {
		if atStart && strings.ContainsRune(formulaStarts, r) {
			out.WriteByte('\'')
		}
		out.WriteRune(r)
		atStart = strings.ContainsRune(";\t\r\n", r) || atStart && (unicode.IsSpace(r) || r == '"')
	}
	return out.String()
}
