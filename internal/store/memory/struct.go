package memory

import (
	"encoding/binary"
	"iter"
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// items yields each letter of a struct format with its size in bytes. It knows, little-endian,
// B, H and In (unsigned), f and d (floating) and cn (bytes, where c0 has a variable size).
func items(state *lua.LState, format string) iter.Seq2[byte, int] {
	return func(yield func(byte, int) bool) {
		rest, littleEndian := strings.CutPrefix(format, "<")
		if !littleEndian {
			state.ArgError(1, "a format starts with <")
		}
		for rest != "" {
			letter, size := rest[0], 0
			for rest = rest[1:]; rest != "" && '0' <= rest[0] && rest[0] <= '9'; rest = rest[1:] {
				size = 10*size + int(rest[0]-'0')
			}
			switch letter {
			case ' ':
				continue
			case 'B':
				size = 1
			case 'H':
				size = 2
			case 'f':
				size = 4
			case 'd':
				size = 8
			case 'I', 'c':
			default:
				state.ArgError(1, "the in-process store has no format "+string(letter))
			}
			if !yield(letter, size) {
				return
			}
		}
	}
}

func pack(state *lua.LState) int {
	packed := make([]byte, 0, 64)
	arg := 1
	for letter, size := range items(state, state.CheckString(1)) {
		arg++
		var bits uint64
		switch letter {
		case 'c':
			text := state.CheckString(arg)
			if size > 0 {
				text = text[:size]
			}
			packed = append(packed, text...)
			continue
		case 'd':
			bits = math.Float64bits(float64(state.CheckNumber(arg)))
		case 'f':
			bits = uint64(math.Float32bits(float32(state.CheckNumber(arg))))
		default:
			bits = uint64(int64(state.CheckNumber(arg)))
		}
		packed = binary.LittleEndian.AppendUint64(packed, bits)[:len(packed)+size]
	}
	state.Push(lua.LString(packed))
	return 1
}

// unpack returns the values and then the position after them, counted from 1.
func unpack(state *lua.LState) int {
	data, at := state.CheckString(2), state.OptInt(3, 1)-1
	arguments := state.GetTop()
	for letter, size := range items(state, state.CheckString(1)) {
		if letter == 'c' && size == 0 { // the value before is the size, and is not returned
			size = state.CheckInt(state.GetTop())
			state.Pop(1)
		}
		if at+size > len(data) {
			state.ArgError(2, "data string too short")
		}
		state.Push(decode(letter, data[at:at+size]))
		at += size
	}
	state.Push(lua.LNumber(at + 1))
	return state.GetTop() - arguments
}

func decode(letter byte, data string) lua.LValue {
	var padded [8]byte
	copy(padded[:], data)
	bits := binary.LittleEndian.Uint64(padded[:])
	switch letter {
	case 'c':
		return lua.LString(data)
	case 'd':
		return lua.LNumber(math.Float64frombits(bits))
	case 'f':
		return lua.LNumber(math.Float32frombits(uint32(bits)))
	default:
		return lua.LNumber(bits)
	}
}
