// Package cluster replicates a store's frames with etcd's Raft. One entry is one frame, and
// the store's segments are Raft's log.
//
// A [Node] lasts as long as the process. Until its directory belongs to a cluster, it looks
// for the other nodes, and founds a cluster with them or joins theirs. Then it runs a member,
// which is one Raft instance on one open store. Whatever would change too much under a running
// Raft, such as installing a snapshot, ends the member, and the node starts the next one from
// the disk.
//
// The parts:
//
//   - The network is package transport. call.go and tunnel.go use its connections.
//   - The Raft loop is raft_loop.go, over raft_storage.go. follower.go applies what it commits.
//     On a leader, log.go proposes the batches and leader.go does the rest. peer_status.go has
//     what nodes tell each other beside Raft. progress.go and old_entries.go deal with entries that are large
//     or slow, and applied.go with nodes that have stored more than they have applied.
//   - The membership's data is package membership. join.go gets a node in, admin.go takes an
//     operator's requests, and changes.go is the leader's side of both.
//
// Four rules keep the rest simple:
//
//   - A leader proposes an entry only once the one before it is committed. So an entry that is
//     followed by another of its term is committed, and the log alone tells a restarted node
//     which membership is in force.
//   - A node that has lost anything never uses its id again, since Raft counts on what that id
//     has acknowledged. It joins as a new learner under its old name, and votes once it has
//     caught up.
//   - A node takes no log and no snapshot that lacks a frame which it knows to be committed. It
//     exits instead; see divergence.go.
//   - A node that needs a snapshot fetches it, from any member. Raft's own snapshot message
//     carries no data, and only tells the node to do so.
package cluster
