-- row locks
SELECT CAST(waiter.trx_mysql_thread_id AS char) AS session,
       coalesce(group_concat(DISTINCT CASE WHEN blocker.trx_mysql_thread_id = 0 THEN concat('trx ', blocker.trx_id)
                                           WHEN blocker.trx_state <> 'LOCK WAIT' THEN blocker.trx_mysql_thread_id END),
                min(blocker.trx_mysql_thread_id)) AS blockers
FROM information_schema.innodb_lock_waits wait
JOIN information_schema.innodb_trx waiter ON waiter.trx_requested_lock_id = wait.requested_lock_id
    AND waiter.trx_id = wait.requesting_trx_id
-- Transactions that have written nothing all have the id 0.
JOIN information_schema.innodb_trx blocker ON blocker.trx_id = wait.blocking_trx_id AND blocker.trx_lock_structs > 0
    AND blocker.trx_mysql_thread_id <> waiter.trx_mysql_thread_id
GROUP BY waiter.trx_mysql_thread_id
