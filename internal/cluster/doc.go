// Package cluster replicates a store's frames with etcd's Raft. One entry is
// one frame, and the store's segments are Raft's log.
//
// A [Node] lasts as long as the process. Until its directory is a member's it
// looks for the others, and founds a cluster with them or joins theirs. Then it
// runs a member, which is one Raft instance on one open store. Whatever would
// change too much under a running Raft, such as installing a snapshot, ends the
// member, and the node starts the next one from the disk.
//
// Four rules keep the rest simple:
//
//   - A leader proposes an entry only once the one before it is committed. So
//     an entry that is followed by another of its term is committed, and the log
//     alone tells a restarted node which membership is in force.
//   - A node that has lost anything never uses its id again. It joins as a new
//     learner under its old name, and votes once it has caught up.
//   - A node takes no log and no snapshot that lacks a frame which it knows to be
//     committed. It ends instead.
//   - Snapshots are fetched by the node that needs one, from any member. Raft's
//     own message only says that it is time.
package cluster
