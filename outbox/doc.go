// Package outbox makes a send commit or roll back with your own transaction in
// SQLite, PostgreSQL, MySQL or MariaDB. Package pgxoutbox has the same table for pgx.
//
// A program that commits an order and then sends its message loses the message
// if it dies in between; the other way round, it can send for an order that
// never commits. [Table.Send] instead writes the message to a table, inside the
// order's transaction, and does not need the broker to be up. [Table.Relay] moves
// committed messages to the broker, and removes each row only after the OK.
//
// # Repeats
//
// Relays take turns at each queue or topic, so any number of them send a row once.
// A row is sent again only if a relay dies or loses the broker's answer. Every row
// has a key, which makes one message of the two for the queue's key window, 5 minutes
// by default. Later there is a second message with that key, which package once absorbs.
//
// # Order
//
// Messages reach their queue or topic in the order of the calls to Send, except
// that those which can go pass those which cannot, as below. Those of transactions
// that overlap may come in either order.
//
// # Crashes
//
// A relay has the database put a transaction on disk before it sends that
// transaction's messages, even where commits are set not to wait for the disk.
// On MySQL and MariaDB that takes innodb_flush_log_at_trx_commit = 1, their default.
//
// # Refusals
//
// While a queue or topic is missing, full or denied, its messages wait, and those for
// others go on. While a group is full, its messages wait, and other groups go on.
//
// A row that can never be sent, because it is too large for its queue or its
// header is damaged, stays in the table with the reason in the column refusal. Set
// that column to NULL to try again, or delete the row. Until then, the later
// messages of its group wait in a FIFO queue, or a topic that feeds one. Elsewhere
// only those of its unique value wait. [Table.Backlog] says what waits, and why.
package outbox
