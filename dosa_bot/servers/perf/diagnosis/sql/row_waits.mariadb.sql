-- row locks
SELECT requesting_trx_id AS waiter, blocking_trx_id AS blocker
FROM information_schema.innodb_lock_waits
WHERE requesting_trx_id IN %(transactions)s
