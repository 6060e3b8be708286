package store

import (
	"errors"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A replica that leaves may be about to become the master, so for this long durable calls are
// refused rather than confirmed without it. That is the price of losing a replica.
const missedFor = 5 * time.Second

// A replica acknowledges every second; one that has been quiet for longer than this has left.
const maxLagSeconds = 2

var errReplicaLeft = errors.New("a Redis replica has just left, which may be a failover")

// replicas tracks how many replicas must hold a write before no failover can undo it.
type replicas struct {
	mu         sync.Mutex
	master     string // its run id
	present    int
	expected   int
	completeAt time.Time // when present last reached expected
}

func (r *replicas) count() (expected, present int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.expected, r.present
}

func (r *replicas) observe(info map[string]string) {
	present := 0
	for i := 0; info["slave"+strconv.Itoa(i)] != ""; i++ {
		state, lag, _ := strings.Cut(info["slave"+strconv.Itoa(i)], ",lag=")
		lag, _, _ = strings.Cut(lag, ",")
		if seconds, _ := strconv.Atoi(lag); strings.Contains(state, "state=online") && seconds <= maxLagSeconds {
			present++
		}
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.present = present
	if present >= r.expected || info["run_id"] != r.master || time.Since(r.completeAt) > missedFor {
		r.master, r.expected, r.completeAt = info["run_id"], present, time.Now()
	}
}
