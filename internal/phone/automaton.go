package phone

import (
	"regexp/syntax"
	"slices"
)

// automaton matches a string of ASCII digits at one table look-up a digit, where package regexp
// takes microseconds. The nil automaton matches nothing.
type automaton []state

type state struct {
	next    [10]uint16
	accepts bool
}

// The states that every automaton has.
const (
	dead = iota
	start
)

func (a automaton) matches(digits string) bool {
	return a != nil && a[a.walk(digits)].accepts
}

func (a automaton) walk(digits string) uint16 {
	at := uint16(start)
	for i := 0; i < len(digits) && at != dead; i++ {
		at = a[at].next[digits[i]-'0']
	}
	return at
}

// compilePrefix returns an automaton for whatever starts with pattern, or nil if there is none.
func compilePrefix(pattern string) automaton {
	if pattern == "" {
		return nil
	}
	return compile(`(?:` + pattern + `)\d*`)
}

// compile returns an automaton for the whole of pattern, ignoring anchors. It is the subset
// construction: a state stands for all the instructions at which a regexp could be waiting.
func compile(pattern string) automaton {
	program := mustProgram(pattern)
	sets := [][]rune{dead: nil, start: follow(program, uint32(program.Start), nil)}
	known := map[string]uint16{"": dead} // A set is held as runes so that it converts to a key.
	var a automaton
	for len(a) < len(sets) {
		set := sets[len(a)]
		s := state{accepts: slices.ContainsFunc(set, func(pc rune) bool { return program.Inst[pc].Op == syntax.InstMatch })}
		for digit := range s.next {
			next := step(program, set, '0'+rune(digit))
			id, ok := known[string(next)]
			if !ok {
				id = uint16(len(sets))
				known[string(next)] = id
				sets = append(sets, next)
			}
			s.next[digit] = id
		}
		a = append(a, s)
	}
	return a
}

// step returns, in order, the instructions that set waits at after reading digit.
func step(program *syntax.Prog, set []rune, digit rune) []rune {
	var next []rune
	for _, pc := range set {
		if inst := &program.Inst[pc]; inst.MatchRune(digit) {
			next = follow(program, inst.Out, next)
		}
	}
	slices.Sort(next)
	return slices.Compact(next)
}

// follow adds to set the instructions that pc leads to without reading anything.
func follow(program *syntax.Prog, pc uint32, set []rune) []rune {
	switch inst := &program.Inst[pc]; inst.Op {
	case syntax.InstAlt:
		return follow(program, inst.Arg, follow(program, inst.Out, set))
	case syntax.InstCapture, syntax.InstNop, syntax.InstEmptyWidth:
		return follow(program, inst.Out, set)
	default:
		return append(set, rune(pc))
	}
}

// mustProgram panics like regexp.MustCompile: the patterns are embedded, and the tests compile all.
func mustProgram(pattern string) *syntax.Prog {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		panic(err)
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		panic(err)
	}
	return program
}
