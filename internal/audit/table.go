package audit

import (
	"bytes"
	"hash/maphash"
)

var seed = maphash.MakeSeed()

// hash spreads a key within a period, such as one second.
func hash(period int64, key []byte) uint64 {
	const golden = 0x9e3779b97f4a7c15
	return maphash.Bytes(seed, key) + uint64(period)*golden
}

// table is a list of byte strings with a value each, which can be found again by a period and a prefix.
// Unlike a map with string keys, it allocates nothing once it has grown to its working size.
type table[V any] struct {
	entries []entry[V]
	arena   []byte
	index   map[uint64]int
}

type entry[V any] struct {
	period     int64
	start, end int
	value      V
}

func (t *table[V]) data(e *entry[V]) []byte { return t.arena[e.start:e.end] }

// find returns the value whose data starts with key or, if there is none, the slot in which to put one.
func (t *table[V]) find(period int64, key []byte) (value *V, slot uint64) {
	for slot = hash(period, key); ; slot++ {
		i, taken := t.index[slot]
		if !taken {
			return nil, slot
		}
		if e := &t.entries[i]; e.period == period && bytes.HasPrefix(t.data(e), key) {
			return &e.value, slot
		}
	}
}

// put adds an entry that find will find.
func (t *table[V]) put(slot uint64, period int64, data []byte, value V) {
	if t.index == nil {
		t.index = map[uint64]int{}
	}
	t.index[slot] = len(t.entries)
	t.push(period, data, value)
}

// push adds an entry that nothing will look for.
func (t *table[V]) push(period int64, data []byte, value V) {
	start := len(t.arena)
	t.arena = append(t.arena, data...)
	t.entries = append(t.entries, entry[V]{period, start, len(t.arena), value})
}

func (t *table[V]) reset() {
	t.entries, t.arena = t.entries[:0], t.arena[:0]
	clear(t.index)
}
