package model

// IsLocal reports whether a source or sink is tied to one machine, by a file or by an address that it listens on.
func (n *Node) IsLocal() bool {
	return n.Connector != "" && (n.With["path"].Text != "" || n.With["listen"].Text != "")
}
