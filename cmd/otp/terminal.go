package main

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf16"
)

// printable spells out, as JSON would, each character that a terminal acts on instead of showing:
// escapes, line ends, and the marks that reorder text. Accounts and notes are anybody's to write.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// say prints one line.
func say(format string, args ...any) { fmt.Println(printable(fmt.Sprintf(format, args...))) }

// remark prints one line that is no part of the output that a script reads.
func remark(format string, args ...any) {
	fmt.Fprintln(os.Stderr, printable(fmt.Sprintf(format, args...)))
}

// printTable prints a row for each item under headings, which are separated by spaces.
func printTable[T any](headings string, items []T, row func(T) []any) {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if headings != "" {
		fmt.Fprintln(out, strings.ReplaceAll(headings, " ", "\t"))
	}
	for _, item := range items {
		var cells []string
		for _, value := range row(item) {
			cells = append(cells, cell(value))
		}
		fmt.Fprintln(out, strings.Join(cells, "\t"))
	}
	_ = out.Flush() // as with any print, there is nobody to tell
}

// cell never returns "", so that awk finds the columns.
func cell(value any) string {
	if at, ok := value.(time.Time); ok {
		if value = ""; !at.IsZero() {
			value = at.UTC().Format(time.RFC3339)
		}
	}
	if text := fmt.Sprint(value); text != "" {
		return printable(text)
	}
	return "-"
}

// until words an expiry for the end of a sentence.
func until(expires time.Time) string {
	if expires.IsZero() {
		return ""
	}
	return " until " + cell(expires)
}
