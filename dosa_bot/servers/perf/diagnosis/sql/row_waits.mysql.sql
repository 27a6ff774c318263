-- row locks
-- ko: 행 락
-- needs: performance_schema
-- Each waiter is listed behind everyone ahead of it, and InnoDB stands still meanwhile: so only some are asked about.
-- data_locks would name the table, and is never read: it lists every row lock.
SELECT requesting_engine_transaction_id AS waiter, blocking_engine_transaction_id AS blocker
FROM performance_schema.data_lock_waits
WHERE requesting_engine_transaction_id IN %(transactions)s
