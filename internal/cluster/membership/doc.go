// Package membership is the data that says who belongs to a cluster, and who has led it. Its
// values are immutable, and it does no I/O. Package cluster decides and commits the changes.
package membership
