package wire

// Cluster is the segment of the cluster's routes under /v1.
const Cluster = "cluster"

// ClusterStatus is the cluster as one node sees it. A lone broker has no name,
// no leader and no members.
type ClusterStatus struct {
	Node    string   `json:"node"`
	Leader  string   `json:"leader"` // empty while this node hears none
	Term    uint64   `json:"term"`
	Format  int      `json:"format,omitzero"` // that the data is written in; absent until the node is a member
	Ready   bool     `json:"ready"`           // what /readyz says
	Members []Member `json:"members"`
}

// A Member is one node of a cluster.
type Member struct {
	Name      string `json:"name"`
	Address   string `json:"address"`
	Role      string `json:"role"` // leader, voter, learner or expected
	Reachable bool   `json:"reachable"`
	Lag       uint64 `json:"lag"` // batches that it is not known to have applied
	// Version and Format are its release and the highest format that it knows, if it has said so.
	Version string `json:"version,omitzero"`
	Format  int    `json:"format,omitzero"`
}

// MemberAddress is the body of a call that adds a node.
type MemberAddress struct {
	Address string `json:"address"`
}

// Transfer is the body of a call that changes the leader.
type Transfer struct {
	To string `json:"to,omitzero"` // empty for any other node
}
