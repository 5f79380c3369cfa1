package cluster

import (
	"strings"
	"testing"

	"github.com/qualimaster/qualimaster/layers/cluster/clustertest"
)

const zooKeeperPassword = "also-not-for-strangers"

func TestWithTLSAndAccounts(t *testing.T) {
	c := newCluster(t, clustertest.NewSecureNATS)
	security := c.NATS.Security
	c.Settings["nats_ca"], c.Settings["nats_account"], c.Settings["zookeeper_account"] = security.CA, "nats", "zookeeper"
	sink, out := c.inStream("roaming")
	c.write("qm.yaml", ownScriptsOnly+tallyPipeline("roaming", 2, sink))
	c.populate(2, 2)
	for _, p := range c.Members() {
		c.setAccounts(p, security.Password, zooKeeperPassword)
	}
	s := c.start()
	c.awaitFlow("at first", out)
	c.named(s.Cluster.Leader).Kill()
	c.named(home(s, "roaming")).Kill()
	c.awaitFlow("without the leader and the home", out)
	c.expectExactlyOnce(out)

	c.expectRefused("wrong-for-nats", nil, "wrong", zooKeeperPassword, "Authorization Violation")
	c.expectRefused("wrong-for-zookeeper", nil, security.Password, "wrong", "zookeeper_account")
	c.expectRefused("no-authority", settings{"nats_ca": ""}, security.Password, zooKeeperPassword, "certificate")
	c.expectRefused("no-account", settings{"zookeeper_account": ""}, security.Password, zooKeeperPassword, "without an account")
	for _, p := range c.Members() {
		if log := p.Log(); strings.Contains(log, security.Password) || strings.Contains(log, zooKeeperPassword) {
			t.Errorf("%s has printed a password", p.Name)
		}
	}
}

func (c *cluster) setAccounts(p *process, nats, zooKeeper string) {
	p.Env = []string{
		"QM_ACCOUNT_NATS_USER=" + c.NATS.Security.User, "QM_ACCOUNT_NATS_PASSWORD=" + nats,
		"QM_ACCOUNT_ZOOKEEPER_USER=qm", "QM_ACCOUNT_ZOOKEEPER_PASSWORD=" + zooKeeper,
	}
}

// expectRefused wants a worker to end as one with a wrong setting does, which systemd does not start again.
func (c *cluster) expectRefused(name string, own settings, nats, zooKeeper, cause string) {
	c.Helper()
	worker := c.addWorker(name, own)
	c.setAccounts(worker, nats, zooKeeper)
	c.must(worker.Start())
	if status := worker.Wait(); status != 2 || !strings.Contains(worker.Log(), cause) {
		c.Errorf("%s has ended with status %d, and should have with 2 and %q", name, status, cause)
	}
}
