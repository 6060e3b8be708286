package policy

import "strings"

// suggest says what to write instead of a name that is not among names.
func suggest(name string, names []string) string {
	if match := nearest(name, names); match != "" {
		return "did you mean " + match + "?"
	}
	return "use one of " + strings.Join(names, ", ")
}

// nearest returns the name that a typo stands for, or "" if none is close.
func nearest(typo string, names []string) string {
	best, least := "", min(len(typo)/3+2, 4)
	for _, name := range names {
		if d := distance(strings.ToLower(typo), strings.ToLower(name)); d < least {
			best, least = name, d
		}
	}
	return best
}

// distance is the fewest bytes to add, drop or change to turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
