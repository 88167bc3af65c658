// Package once turns repeated deliveries of a message into one effect, with a
// table of finished keys in your own SQLite, PostgreSQL, MySQL or MariaDB
// database. Package pgxonce has the same table for a pgx pool.
//
// Take the key from the business, such as an order's id, and never from the
// message's id: a producer that sends twice makes two ids. Give each kind of
// effect its own table, or its own prefix to the key. If each tenant numbers its
// own orders, the tenant belongs in the key too: otherwise one tenant's order 1042
// passes for another's, and has no effect.
//
// Pass a delivery's key through its EffectKey method, or a replay would find its
// original's record and have no effect.
//
// A key's record is on disk before the call returns, even where the database is
// set not to wait for that, so a message is never deleted ahead of its effect.
// On MySQL and MariaDB that takes innodb_flush_log_at_trx_commit = 1, their default.
//
// # An effect in the same database
//
// [Table.DoTx] commits the effect and the record of its key together. No crash
// and no race repeats it.
//
// # An effect anywhere else
//
// [Table.Do] checks the table, runs the effect and then records the key. That
// leaves one crash that no table can cover: the worker dies, or loses its
// database or the provider's answer, after the provider has acted and before the
// record is committed. The next delivery finds no record and runs the effect
// again. So does a delivery that comes while the first is still at work, since
// Do holds no lock.
//
// Only the provider can close that gap. Pass it the key as its idempotency key,
// and it will recognise the second call. The table is still needed, because
// providers forget their keys, commonly after a day.
package once
