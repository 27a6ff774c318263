-- replication into this server
SELECT subname AS name, bool_or(pid IS NOT NULL) AS is_receiving, bool_or(pid IS NOT NULL) AS is_applying,
       bool_or(subid IN (SELECT oid FROM pg_subscription WHERE NOT subenabled)) AS is_disabled
FROM pg_stat_subscription
WHERE NOT pg_is_in_recovery()
GROUP BY subname
