-- row locks
-- ko: 행 락
-- needs: performance_schema
WITH transactions AS (
    SELECT trx_id, trx_state, IF(trx_mysql_thread_id, CAST(trx_mysql_thread_id AS char), concat('trx ', trx_id)) AS id
    FROM information_schema.innodb_trx
    LIMIT 1000000
)
-- Each waiter is listed behind everyone ahead of it, so of those who wait themselves one is enough.
-- data_locks would name the table, and is never read: it holds up InnoDB while it lists every row lock.
SELECT waiter.id AS session,
       coalesce(group_concat(DISTINCT IF(blocker.trx_state <> 'LOCK WAIT', blocker.id, NULL)), min(blocker.id)) AS blockers
FROM (SELECT requesting_engine_transaction_id AS waiter, blocking_engine_transaction_id AS blocker
      FROM performance_schema.data_lock_waits LIMIT 100000) wait
JOIN transactions waiter ON waiter.trx_id = wait.waiter
JOIN transactions blocker ON blocker.trx_id = wait.blocker
GROUP BY waiter.id
