package main

import (
	"crypto/rand"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"beastdb/cmd/internal/slurm"
)

var withSlurm = flag.Bool("slurm", false, "test submit against a real Slurm, which the test starts")

const slurmConfig = `
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller}
SlurmdPort={node}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={dir}/munge,cred_expire=5
StateSaveLocation={dir}
SlurmdSpoolDir={dir}
SlurmctldPidFile={dir}/slurmctld.pid
SlurmdPidFile={dir}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=node Default=YES State=UP
`

// startSlurm runs a cluster with its own key, ports and state for the length of the test.
func startSlurm(t *testing.T) {
	dir, err := os.MkdirTemp("", "slurm") // short, as a socket's path must be
	daemons := &site{TB: t, dir: dir}
	daemons.must(err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	account, err := user.Current()
	daemons.must(err)
	host, err := os.Hostname()
	daemons.must(err)
	// The daemons listen on the address of the host's name.
	if addresses, _ := net.LookupIP(host); len(addresses) == 0 || slices.ContainsFunc(addresses, func(ip net.IP) bool { return !ip.IsLoopback() }) {
		t.Fatalf("%s is not a loopback address; run: unshare --uts sh -c 'hostname localhost && make test-slurm'", host)
	}
	freePort := func() string {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		daemons.must(err)
		defer listener.Close()
		return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
	}
	config := strings.NewReplacer("{host}", strings.Split(host, ".")[0], "{user}", account.Username, "{dir}", dir,
		"{controller}", freePort(), "{node}", freePort()).Replace(slurmConfig)
	daemons.must(os.WriteFile(filepath.Join(dir, "slurm.conf"), []byte(config), 0o600))
	daemons.must(os.WriteFile(filepath.Join(dir, "key"), []byte(rand.Text()+rand.Text()), 0o600))
	t.Setenv("SLURM_CONF", filepath.Join(dir, "slurm.conf"))
	t.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin")

	start := func(ready func() bool, words ...string) {
		p := daemons.start(words...)
		t.Cleanup(func() {
			_ = p.Process.Signal(syscall.SIGTERM) // lets it end its own helpers
			<-p.ended
			if t.Failed() {
				t.Log(p.said())
			}
		})
		daemons.poll(words[0]+" to start", func() bool { return ready() || p.hasEnded() })
	}
	start(func() bool { _, err := os.Stat(filepath.Join(dir, "munge")); return err == nil },
		"munged", "--foreground", "--force", "--key-file="+dir+"/key", "--socket="+dir+"/munge", "--pid-file="+dir+"/munge.pid", "--seed-file="+dir+"/seed")
	start(func() bool { return strings.Contains(ask("scontrol", "ping"), "UP") }, "slurmctld", "-D")
	start(func() bool { return ask("sinfo", "--noheader", "--format=%T") == "idle" }, "slurmd", "-D", "-N", "node")
	t.Cleanup(func() { ask("scancel", "--me") })
}

func ask(words ...string) string {
	answer, _ := exec.Command(words[0], words[1:]...).CombinedOutput() // a failure shows in the answer
	return strings.TrimSpace(string(answer))
}

func (l *site) poll(what string, happened func() bool) {
	l.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !happened(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.Fatalf("waited in vain for %s; the queue is:\n%s", what, ask("squeue"))
		}
	}
}

func TestSlurmRunsRequeuesAndMerges(t *testing.T) {
	if !*withSlurm {
		t.Skip("make test-slurm runs this")
	}
	startSlurm(t)
	study := strings.Replace(sweepStudy, "max_tokens = 8", "max_tokens = 200", 1)
	direct, l := newSite(t, study), newSite(t, study)
	direct.finish(direct.start(sweep()...), 0)

	l.db = filepath.Join(l.dir, "it's 100%a [$HOME].duckdb")
	submit := []string{"beastdb", "submit", "sweep.toml", "--db", l.db, "--shards", "3", "--device", "cpu", "--threads", "1", "--batch", "1", "--sbatch=--time=10"}
	l.finish(l.start(append(submit, "--shard-sbatch=--partition=absent")...), 1, "invalid partition", "nothing was submitted")
	p := l.start(submit...)
	l.finish(p, 0, "submitted job array")
	l.must(os.WriteFile(filepath.Join(l.dir, "sweep.toml"), []byte("edited while the jobs wait"), 0o666))

	folder := slurm.Folders(l.db)[0]
	shard := &site{TB: t, db: filepath.Join(folder, "shard-0.duckdb")}
	l.poll("a shard's first trials", func() bool { return slices.Contains(slurm.Shards(folder), shard.db) && shard.wholeTrials() > 0 })
	array := regexp.MustCompile(`job array (\d+)`).FindStringSubmatch(p.said())[1]
	l.finish(l.start("scontrol", "requeue", array+"_0"), 0)
	l.finish(l.start("beastdb", "status", "--db", l.db), 0, "still in shards", "0/3")
	l.poll("the queue to empty", func() bool { return ask("squeue", "--noheader") == "" })

	if log, err := os.ReadFile(filepath.Join(folder, "merge.log")); err != nil || !slices.Equal(l.bits(), direct.bits()) {
		t.Fatalf("the merged shards differ from one run; the merge said %s %v", log, err)
	}
	if reused := selectFrom[int](l, "SELECT reused_trials FROM runs WHERE shard = '0/3' ORDER BY started_at"); len(reused) != 2 || reused[1] == 0 {
		t.Errorf("the requeued shard's runs found %v trials stored", reused)
	}
}
