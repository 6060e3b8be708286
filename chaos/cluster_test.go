package chaos

import (
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/otp/otp/internal/testenv"
)

func TestCluster(t *testing.T) {
	t.Parallel()
	cluster := testenv.Cluster(t, appendOnly...)
	w := newWorld(t, "cluster", cluster.URL, testenv.Postgres(t))
	w.survive(
		fault{"resharding", func() {
			for i, from := range cluster.Nodes {
				w.moveSlots(cluster, from, cluster.Nodes[(i+1)%len(cluster.Nodes)])
			}
		}},
		fault{"one master killed", func() {
			node := cluster.Nodes[w.random.IntN(len(cluster.Nodes))]
			node.Stop()
			w.dwell()
			node.Start()
			testenv.Eventually(w.t, "the master to serve", func() bool {
				return strings.Contains(node.Client().ClusterInfo(t.Context()).Val(), "cluster_state:ok")
			})
		}},
	)
}

// moveSlots takes the steps of `redis-cli --cluster reshard`, but for many slots at once, and lets
// the load meet them half moved.
func (w *world) moveSlots(cluster *testenv.RedisCluster, from, to *testenv.RedisServer) {
	ctx, source, slots := w.t.Context(), from.Client(), w.busySlots(from.Client())
	sourceID, targetID := source.ClusterMyID(ctx).Val(), to.Client().ClusterMyID(ctx).Val()
	setSlots := func(node *testenv.RedisServer, state, id string) {
		pipe := node.Client().Pipeline()
		for _, slot := range slots {
			pipe.Do(ctx, "cluster", "setslot", slot, state, id)
		}
		_, err := pipe.Exec(ctx)
		must(w.t, err)
	}
	setSlots(to, "importing", sourceID)
	setSlots(from, "migrating", targetID)

	host, port, _ := net.SplitHostPort(to.Addr)
	for i, slot := range slots {
		if i == len(slots)/2 {
			w.dwell()
		}
		keys, err := source.ClusterGetKeysInSlot(ctx, slot, 1_000_000).Result()
		must(w.t, err)
		for _, key := range keys {
			must(w.t, source.Migrate(ctx, host, port, key, 0, patience).Err())
		}
	}

	setSlots(to, "node", targetID)
	setSlots(from, "node", targetID)
	for _, node := range cluster.Nodes {
		testenv.Eventually(w.t, "every master to know of the move", func() bool {
			return slices.ContainsFunc(node.Client().ClusterSlots(ctx).Val(), func(owned redis.ClusterSlot) bool {
				return owned.Start <= slots[0] && slots[0] <= owned.End && owned.Nodes[0].ID == targetID
			})
		})
	}
}

// busySlots returns slots that hold keys, and among them those of the global buckets.
func (w *world) busySlots(node *redis.Client) (slots []int) {
	ctx := w.t.Context()
	keys := node.Keys(ctx, "rate:*").Val()
	for range size().dwell {
		keys = append(keys, node.RandomKey(ctx).Val())
	}
	for _, key := range keys {
		slot, err := node.ClusterKeySlot(ctx, key).Result()
		must(w.t, err)
		slots = append(slots, int(slot))
	}
	slices.Sort(slots)
	return slices.Compact(slots)
}
