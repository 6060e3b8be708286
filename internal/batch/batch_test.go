package batch_test

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/otp/otp/internal/batch"
)

func TestCallersWhoWaitShareABatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var batches [][]int
		release := make(chan struct{})
		q := batch.New(3, func(items []int) {
			<-release
			batches = append(batches, slices.Clone(items))
		})

		var wg sync.WaitGroup
		for i := range 6 {
			wg.Go(func() { q.Do(i) })
			synctest.Wait()
		}
		close(release)
		wg.Wait()

		want := [][]int{{0}, {1, 2, 3}, {4, 5}}
		if !slices.EqualFunc(batches, want, slices.Equal) {
			t.Errorf("ran %v, want %v", batches, want)
		}
	})
}

func TestEachCallerSeesItsResult(t *testing.T) {
	q := batch.New(8, func(items []*int) {
		for _, n := range items {
			*n *= 2
		}
	})
	var wg sync.WaitGroup
	for i := range 500 {
		wg.Go(func() {
			n := i
			q.Do(&n)
			if n != 2*i {
				t.Errorf("%d became %d", i, n)
			}
		})
	}
	wg.Wait()
}
