package keeper

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/go-zookeeper/zk"
)

const format = "qualimaster cluster 1"

// prepare signs in, which the client then repeats on every connection, and makes the nodes that are always there.
func (k *Keeper) prepare(signedIn *bool) error {
	if k.config.User != "" && !*signedIn {
		if err := k.conn.AddAuth("digest", []byte(k.config.User+":"+k.config.Password)); err != nil {
			return k.explain(err)
		}
		*signedIn = true
	}
	if err := k.checkRoot(); err != nil {
		return k.explain(err)
	}
	for _, name := range []string{epochNode, hosts, workers, assignments} {
		if err := k.ensure(k.path(name), nil); err != nil {
			return k.explain(err)
		}
	}
	return nil
}

// checkRoot takes an empty root too, which is how ZooKeeper's administrator may hand one over.
func (k *Keeper) checkRoot() error {
	root := k.config.Root
	if err := k.ensure(root, []byte(format)); err != nil {
		return err
	}
	found, _, err := k.conn.Get(root)
	if err != nil {
		return err
	}
	if len(found) > 0 && string(found) != format {
		return fmt.Errorf("%s in ZooKeeper holds %.40q, not %q; choose another nats_prefix, or the version of qmd that made it", root, found, format)
	}
	acl, _, err := k.conn.GetACL(root)
	if k.config.User != "" && slices.ContainsFunc(acl, func(a zk.ACL) bool { return a.Scheme == "world" && a.Perms != zk.PermRead }) {
		return fmt.Errorf("anyone can change %s in ZooKeeper, as it was made without an account; "+
			"close it in zkCli.sh, with addauth digest %s:PASSWORD and setAcl -R %[1]s auth::cdrwa", root, k.config.User)
	}
	return err
}

// ensure asks before it creates, as it may have no right to the parent of a node that is there.
func (k *Keeper) ensure(node string, data []byte) error {
	if exists, _, err := k.conn.Exists(node); exists || err != nil {
		return err
	}
	if err := k.ensure(path.Dir(node), nil); err != nil {
		return err
	}
	if _, err := k.conn.Create(node, data, zk.FlagPersistent, k.acl()); !errors.Is(err, zk.ErrNodeExists) {
		return err
	}
	return nil
}

func (k *Keeper) acl() []zk.ACL {
	if k.config.User == "" {
		return zk.WorldACL(zk.PermAll)
	}
	return zk.AuthACL(zk.PermAll)
}

// explain names the account. ZooKeeper takes any password, and a wrong one shows only as a lack of rights.
func (k *Keeper) explain(err error) error {
	switch {
	case !errors.Is(err, zk.ErrNoAuth) && !errors.Is(err, zk.ErrAuthFailed):
		return err
	case k.config.User == "":
		return fmt.Errorf("%w to %s without an account; name one in zookeeper_account", ErrRefused, k.config.Root)
	}
	return fmt.Errorf("%w to %s for %s; zookeeper_account must have the same user and password on every host and worker",
		ErrRefused, k.config.Root, k.config.User)
}
