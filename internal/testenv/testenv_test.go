package testenv

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

func TestRedisRestartsOnItsFolder(t *testing.T) {
	t.Parallel()
	server := Redis(t, "--appendonly", "yes", "--appendfsync", "always")
	must(t, server.Client().Set(t.Context(), "key", "kept", 0).Err())
	server.Stop()
	if listening(server.Addr) {
		t.Fatal("a stopped server listens")
	}
	server.Start()
	if got, err := server.Client().Get(t.Context(), "key").Result(); got != "kept" {
		t.Fatalf("after a restart: %q, %v", got, err)
	}
}

func TestClusterSpreadsKeys(t *testing.T) {
	t.Parallel()
	cluster := Cluster(t)
	options, err := redis.ParseClusterURL(cluster.URL)
	must(t, err)
	client := redis.NewClusterClient(options)
	defer client.Close()
	for i := range 30 {
		must(t, client.Set(t.Context(), strconv.Itoa(i), i, 0).Err())
	}
	for i, node := range cluster.Nodes {
		if node.Client().DBSize(t.Context()).Val() == 0 {
			t.Errorf("node %d holds no key", i)
		}
	}
}

func TestSentinelFailsOver(t *testing.T) {
	t.Parallel()
	sentinel := Sentinel(t)
	options, err := redis.ParseFailoverURL(sentinel.URL)
	must(t, err)
	client := redis.NewFailoverClient(options)
	defer client.Close()
	must(t, client.Incr(t.Context(), "count").Err())

	first := sentinel.Master()
	awaitReplicas(t, first, 2)
	first.Stop()
	Eventually(t, "a new master", func() bool { return sentinel.Master() != first })
	if got, err := client.Incr(t.Context(), "count").Result(); got != 2 {
		t.Fatalf("after a failover: %d, %v", got, err)
	}
}

func TestPostgresDatabasesAreApart(t *testing.T) {
	t.Parallel()
	for range 2 {
		must(t, execute(Postgres(t), "CREATE TABLE once ()"))
	}
}

func TestPostgresKeepsCommitsThroughAStop(t *testing.T) {
	t.Parallel()
	server := PostgresServer(t)
	must(t, execute(PgBouncer(t, server.URL), "CREATE TABLE kept ()"))
	server.Stop()
	if execute(server.URL, "SELECT 1") == nil {
		t.Fatal("a stopped server answers")
	}
	server.Start()
	must(t, execute(server.URL, "TABLE kept"))
}

func TestProxyFaults(t *testing.T) {
	t.Parallel()
	server := Redis(t)
	for name, test := range map[string]struct {
		fault   func(*TCPProxy)
		arrives bool
	}{
		"cut":  {(*TCPProxy).Cut, false},
		"hang": {(*TCPProxy).Hang, true},
		"drop": {(*TCPProxy).DropNextReply, true},
	} {
		t.Run(name, func(t *testing.T) {
			proxy := Proxy(t, server.Addr)
			client := redis.NewClient(&redis.Options{Addr: proxy.Addr, MaxRetries: -1, ReadTimeout: time.Second})
			defer client.Close()
			must(t, client.Ping(t.Context()).Err())

			test.fault(proxy)
			if client.Incr(t.Context(), name).Err() == nil {
				t.Fatal("a reply came through the fault")
			}
			proxy.Restore()
			must(t, client.Ping(t.Context()).Err())
			Eventually(t, "the request's fate", func() bool {
				return (client.Get(t.Context(), name).Val() == "1") == test.arrives
			})
		})
	}
}

func TestNothingOutlivesAKilledTestBinary(t *testing.T) {
	t.Parallel()
	if os.Getenv("TESTENV_VICTIM") != "" {
		addr := FreeAddr(t)
		postgres, cache := startPostgres(t, addr), Redis(t)
		fmt.Println(addr, cache.Addr, postgres.dir, cache.dir)
		time.Sleep(patience)
		return
	}
	victim := Command(t, os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), "TESTENV_VICTIM=1")
	stdout, err := victim.StdoutPipe()
	must(t, err)
	must(t, victim.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	left := strings.Fields(line)
	if len(left) != 4 || !listening(left[0]) || !listening(left[1]) {
		t.Fatalf("the servers did not start: %s", line)
	}

	must(t, victim.Process.Kill())
	for _, addr := range left[:2] {
		Eventually(t, "the server to end", func() bool { return !listening(addr) })
	}
	for _, dir := range left[2:] {
		Eventually(t, "its folder to go", func() bool {
			_, err := os.Stat(dir)
			return os.IsNotExist(err)
		})
	}
}

func listening(addr string) bool {
	conn, err := net.Dial("tcp", addr)
	return err == nil && conn.Close() == nil
}
