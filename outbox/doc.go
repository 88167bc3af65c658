// Package outbox makes a send commit or roll back with your own SQLite or
// PostgreSQL transaction.
//
// A program that commits an order and then sends its message loses the message
// if it dies in between; the other way round, it can send for an order that
// never commits. [Table.Send] instead writes the message to a table, inside the
// order's transaction, and does not need the broker to be up. [Table.Relay] moves
// committed messages to the broker, and removes each row only after the OK.
//
// # Repeats
//
// Every row has a key, so a relay that dies before it removes a row, or any
// number of relays at once, make one message of it. That lasts for the queue's
// key window, 5 minutes by default. A relay that comes back later than that
// makes a second message with the same key, which package once absorbs.
//
// # Order
//
// Messages reach their queue or topic in the order of the calls to Send. Those
// of transactions that overlap may come in either order.
//
// # Crashes
//
// A relay has the database put a transaction on disk before it sends that
// transaction's messages, even where commits are set not to wait for the disk.
//
// # Refusals
//
// While a queue or topic is missing, full or denied, its messages wait, and
// those for others go on. A row that can never be sent, because it is too large
// for its queue or its header is damaged, stays in the table with the reason in
// the column refusal. Set that column to NULL to try again, or delete the row.
// [Table.Backlog] counts both kinds.
//
// In a FIFO queue the later messages of a refused row's group wait until then,
// and other groups go on. In any other queue nothing waits. A sender cannot see
// a topic's queues, so there a group waits, and messages without one go on.
package outbox
