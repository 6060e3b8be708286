package chaos

import (
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/otp/otp/internal/testenv"
)

func TestCluster(t *testing.T) {
	t.Parallel()
	cluster := testenv.Cluster(t, appendOnly...)
	w := newWorld(t, "cluster", cluster.URL, testenv.Postgres(t))
	anyMaster := func() *testenv.RedisServer { return cluster.Nodes[w.random.IntN(len(cluster.Nodes))] }
	faults := []fault{
		{"busy slots held half moved", func() {
			for i, from := range cluster.Nodes {
				w.moveSlots(cluster, from, cluster.Nodes[(i+1)%len(cluster.Nodes)])
			}
		}},
		{"one master killed", func() {
			node := anyMaster()
			node.Stop()
			w.dwell()
			node.Start()
			w.awaitCluster(node)
		}},
	}
	if *long {
		faults = append(faults, w.reshard(cluster), w.failoverInCluster(cluster), fault{"one master hung", func() {
			node := anyMaster()
			node.Freeze()
			w.dwell()
			node.Thaw()
		}})
	}
	w.survive(faults...)
}

func (w *world) awaitCluster(node *testenv.RedisServer) {
	testenv.Eventually(w.t, "a node to find its cluster whole", func() bool {
		return strings.Contains(node.Client().ClusterInfo(w.t.Context()).Val(), "cluster_state:ok")
	})
}

// failoverInCluster gives the first master a replica. Each fault swaps the two.
func (w *world) failoverInCluster(cluster *testenv.RedisCluster) fault {
	ctx, replica := w.t.Context(), testenv.Redis(w.t, append([]string{"--cluster-enabled", "yes"}, appendOnly...)...)
	for _, node := range cluster.Nodes {
		host, port, _ := net.SplitHostPort(node.Addr)
		must(w.t, replica.Client().ClusterMeet(ctx, host, port).Err())
	}
	testenv.Eventually(w.t, "the replica to meet its master", func() bool {
		return replica.Client().ClusterReplicate(ctx, w.nodeID(cluster.Nodes[0])).Err() == nil
	})
	replication := func(node *testenv.RedisServer, field string) string {
		return node.Client().InfoMap(ctx, "replication").Item("Replication", field)
	}
	offset := func(node *testenv.RedisServer) int {
		n, _ := strconv.Atoi(replication(node, "master_repl_offset"))
		return n
	}
	catchUp := func() {
		written := offset(cluster.Nodes[0])
		testenv.Eventually(w.t, "the replica to catch up", func() bool {
			return replication(replica, "master_link_status") == "up" && offset(replica) >= written
		})
	}
	suspectAfter := func(milliseconds string) {
		for _, node := range cluster.Nodes {
			must(w.t, node.Client().ConfigSet(ctx, "cluster-node-timeout", milliseconds).Err())
		}
	}
	catchUp()

	return fault{"a master replaced by its replica", func() {
		deposed := excuse(&w.history.unreplicated)
		catchUp()
		cluster.Nodes[0].Stop()
		deposed()
		cluster.Nodes[0], replica = replica, cluster.Nodes[0]
		suspectAfter("2000")
		testenv.Eventually(w.t, "a new master", func() bool { return replication(cluster.Nodes[0], "role") == "master" })
		suspectAfter("15000")
		replica.Start()
		catchUp()
	}}
}

func (w *world) reshard(cluster *testenv.RedisCluster) fault {
	return fault{"redis-cli --cluster reshard", func() {
		from, to := cluster.Nodes[1], cluster.Nodes[2]
		testenv.Eventually(w.t, "the nodes to agree", func() bool {
			return testenv.Command(w.t, "redis-cli", "--cluster", "check", from.Addr).Run() == nil
		})
		must(w.t, testenv.Command(w.t, "redis-cli", "--cluster", "reshard", from.Addr, "--cluster-yes", "--cluster-slots", "1000",
			"--cluster-from", w.nodeID(from), "--cluster-to", w.nodeID(to)).Run())
	}}
}

func (w *world) nodeID(node *testenv.RedisServer) string {
	id, err := node.Client().ClusterMyID(w.t.Context()).Result()
	must(w.t, err)
	return id
}

// moveSlots takes the steps of `redis-cli --cluster reshard`, but for many slots at once, and lets
// the load meet them half moved.
func (w *world) moveSlots(cluster *testenv.RedisCluster, from, to *testenv.RedisServer) {
	ctx, source, slots := w.t.Context(), from.Client(), w.busySlots(from.Client())
	sourceID, targetID := w.nodeID(from), w.nodeID(to)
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
			w.awaitCalls(60) // not longer in the long form: most clients are soon waiting for these slots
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
			return owns(node.Client().ClusterShards(ctx).Val(), targetID, int64(slots[0]))
		})
	}
}

func owns(shards []redis.ClusterShard, id string, slot int64) bool {
	return slices.ContainsFunc(shards, func(shard redis.ClusterShard) bool {
		return slices.ContainsFunc(shard.Nodes, func(node redis.Node) bool { return node.ID == id }) &&
			slices.ContainsFunc(shard.Slots, func(r redis.SlotRange) bool { return r.Start <= slot && slot <= r.End })
	})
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
