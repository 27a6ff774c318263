-- Who holds or awaits a metadata lock on these tables, or the global read lock, longest first.
-- needs: performance_schema metadata_locks
-- mask: statement
SELECT DISTINCT coalesce(concat(l.object_schema, '.', l.object_name), '') AS `key`,
       IF(l.object_type = 'GLOBAL', 'GLOBAL', l.lock_type) AS mode,
       coalesce(t.processlist_id, 'XA') AS session, t.processlist_user AS client,
       IF(t.processlist_command = 'Sleep', 'idle in transaction', t.processlist_state) AS state,
       greatest(coalesce(t.processlist_time, 0), coalesce(x.timer_wait DIV 1e12, 0)) AS seconds,
       coalesce(t.processlist_info, s.sql_text) AS statement
FROM performance_schema.metadata_locks l
LEFT JOIN performance_schema.threads t ON t.thread_id = l.owner_thread_id
LEFT JOIN performance_schema.events_transactions_current x ON x.thread_id = t.thread_id AND x.state = 'ACTIVE'
LEFT JOIN performance_schema.events_statements_current s ON s.thread_id = t.thread_id AND s.nesting_event_level = 0
WHERE NOT t.processlist_id <=> connection_id()
  AND ((l.object_type = 'GLOBAL' AND l.lock_type = 'SHARED')
       OR (l.object_type = 'TABLE'
           AND locate(concat('\n', l.object_schema, '.', l.object_name, '\n'), concat('\n', %(keys)s, '\n'))))
ORDER BY seconds DESC
