// Package transport connects the nodes of a cluster. It carries packets, which may be lost,
// and calls, each of which has a connection of its own. Both ends of every connection prove
// that they hold the cluster's secret. It knows nothing of what a packet or a call means.
package transport
