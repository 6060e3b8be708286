// Package batch lets concurrent callers share one expensive step, such as a round trip or a write.
package batch

import (
	"runtime"
	"sync"
)

// Queue runs items in batches, one batch at a time and in order of arrival.
//
// It has no goroutine and no timer: whoever opens a batch runs it as soon as the one before has
// finished, and all who arrive meanwhile join it. A caller alone therefore waits for nothing,
// and batches grow with the load.
type Queue[T any] struct {
	run  func([]T)
	size int

	mu   sync.Mutex
	last *group[T]
}

type group[T any] struct {
	items  []T
	closed bool
	done   chan struct{}
}

// New returns a Queue that hands run at most size items at a time. To return results, make T a
// pointer: what run stores there is visible to the caller of Do.
func New[T any](size int, run func([]T)) *Queue[T] {
	return &Queue[T]{run: run, size: size}
}

// Do returns once a batch that holds all of items has run.
func (q *Queue[T]) Do(items ...T) {
	q.mu.Lock()
	before := q.last
	if before != nil && !before.closed && len(before.items)+len(items) <= q.size {
		before.items = append(before.items, items...)
		q.mu.Unlock()
		<-before.done
		return
	}
	g := &group[T]{items: append([]T(nil), items...), done: make(chan struct{})}
	q.last = g
	q.mu.Unlock()

	if before != nil {
		<-before.done
		// Callers that are ready to run get to join, which matters most on few cores.
		runtime.Gosched()
	}
	q.mu.Lock()
	g.closed = true
	q.mu.Unlock()

	defer q.finish(g)
	q.run(g.items)
}

func (q *Queue[T]) finish(g *group[T]) {
	q.mu.Lock()
	if q.last == g {
		q.last = nil
	}
	q.mu.Unlock()
	close(g.done)
}
