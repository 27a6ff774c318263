SELECT 1
SELECT 1;
-- why is it slow?<newline>SELECT version()
/* ticket */ SELECT now() AT TIME ZONE 'Asia/Seoul'
SELECT current_timestamp, current_user, current_database(), session_user, current_schema
SELECT 'delete%', ';', 'DROP TABLE x; --'
SELECT replace('a', 'a', 'b'), trunc(1.5), $$it's$$, E'a\n'
SELECT pg_size_pretty(pg_database_size(current_database()))
SELECT pg_size_pretty(pg_total_relation_size('orders')), pg_relation_size('app."주문Log"'), pg_indexes_size('orders')
SELECT pg_current_wal_lsn(), pg_walfile_name(pg_current_wal_lsn()), pg_wal_lsn_diff(pg_current_wal_insert_lsn(), '0/0')
SELECT pg_is_in_recovery(), pg_last_wal_receive_lsn(), pg_last_wal_replay_lsn(), now() - pg_last_xact_replay_timestamp()
SELECT now() - pg_postmaster_start_time() AS uptime, pg_conf_load_time()
SELECT * FROM pg_stat_activity
TABLE pg_stat_activity
SELECT pid, now() - query_start AS age, left(query, 80) FROM pg_stat_activity WHERE state <> 'idle' ORDER BY 2 DESC NULLS LAST
SELECT state, count(*) FROM pg_stat_activity GROUP BY ROLLUP (state)
SELECT pg_stat_activity.pid FROM pg_catalog.pg_stat_activity WHERE query ILIKE '%vacuum%' OR query ~* '^delete'
SELECT pid, pg_blocking_pids(pid) FROM pg_stat_activity WHERE cardinality(pg_blocking_pids(pid)) > 0
SELECT a.pid, b.pid, b.query FROM pg_stat_activity a JOIN pg_stat_activity b ON b.pid = ANY (pg_blocking_pids(a.pid))
SELECT l.relation::regclass, l.mode, a.usename FROM pg_locks l LEFT JOIN pg_stat_activity a USING (pid) WHERE NOT l.granted
SELECT count(*) FILTER (WHERE wait_event IS NOT NULL), max(age(backend_xmin)) FROM pg_stat_activity
SELECT percentile_disc(0.95) WITHIN GROUP (ORDER BY mean_exec_time) FROM pg_stat_statements
SELECT queryid, calls, round(total_exec_time::numeric, 1), query FROM pg_stat_statements ORDER BY total_exec_time DESC LIMIT 10
SELECT * FROM pg_stat_statements_info
SELECT relname, n_dead_tup, last_autovacuum FROM pg_stat_user_tables ORDER BY n_dead_tup DESC FETCH FIRST 5 ROWS ONLY
SELECT indexrelname, idx_scan, pg_relation_size(indexrelid) FROM pg_stat_user_indexes WHERE idx_scan = 0
SELECT sum(heap_blks_hit) / nullif(sum(heap_blks_hit) + sum(heap_blks_read), 0) FROM pg_statio_user_tables
SELECT datname, xact_commit, deadlocks, temp_bytes FROM pg_stat_database
SELECT * FROM pg_stat_bgwriter
SELECT * FROM pg_stat_wal
SELECT * FROM pg_stat_archiver
SELECT application_name, pg_current_wal_lsn() - replay_lsn, replay_lag FROM pg_stat_replication
SELECT * FROM pg_stat_wal_receiver
SELECT slot_name, active, pg_size_pretty(pg_wal_lsn_diff(pg_current_wal_lsn(), restart_lsn)) FROM pg_replication_slots
SELECT * FROM pg_publication_tables
SELECT subname, subenabled FROM pg_subscription
SELECT * FROM pg_stat_progress_vacuum
SELECT * FROM pg_stat_progress_create_index
SELECT * FROM pg_prepared_xacts
SELECT ssl, count(*) FROM pg_stat_ssl GROUP BY 1
SELECT datname, age(datfrozenxid), mxid_age(datminmxid), pg_encoding_to_char(encoding) FROM pg_database
SELECT c.oid::regclass, age(c.relfrozenxid) FROM pg_class c WHERE c.relkind IN ('r', 'm') ORDER BY 2 DESC LIMIT 5
SELECT name, setting, unit FROM pg_settings WHERE source NOT IN ('default', 'override')
SELECT s.name, s.pending_restart FROM pg_settings s WHERE s.name LIKE 'autovacuum%'
SELECT current_setting('max_connections')::int - (SELECT count(*) FROM pg_stat_activity)
SELECT * FROM pg_file_settings
SELECT * FROM pg_hba_file_rules
SHOW work_mem
SHOW ALL
SHOW TIME ZONE
SHOW password_encryption
SELECT rolname, rolsuper, rolvaliduntil, rolconfig FROM pg_roles
SELECT r.rolname, m.rolname FROM pg_auth_members a JOIN pg_roles r ON r.oid = a.roleid JOIN pg_roles m ON m.oid = a.member
SELECT has_table_privilege('orders', 'SELECT'), pg_has_role('pg_monitor', 'USAGE')
SELECT (aclexplode(relacl)).* FROM pg_class WHERE relname = 'guarded'
SELECT grantee, privilege_type FROM information_schema.role_table_grants WHERE table_name = 'orders'
SELECT column_name, data_type FROM information_schema.columns WHERE table_name = '주문Log' ORDER BY ordinal_position
SELECT * FROM information_schema.table_constraints JOIN information_schema.key_column_usage USING (constraint_name) LIMIT 3
SELECT attname, format_type(atttypid, atttypmod), col_description(attrelid, attnum) FROM pg_attribute WHERE attrelid = 'orders'::regclass
SELECT pg_get_indexdef(indexrelid), indisvalid FROM pg_index WHERE indrelid = to_regclass('orders')
SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE contype = 'p' AND connamespace = 'app'::regnamespace
SELECT pg_get_viewdef('big_orders'::regclass, true), pg_get_functiondef('vat'::regproc)
SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef
SELECT * FROM pg_indexes WHERE tablename = 'orders'
SELECT attname, n_distinct, null_frac, correlation FROM pg_stats WHERE tablename = 'orders'
SELECT sequencename, last_value FROM pg_sequences
SELECT last_value, pg_get_serial_sequence('orders', 'id') FROM orders_id_seq
SELECT extname, extversion FROM pg_extension UNION ALL SELECT name, default_version FROM pg_available_extensions
SELECT * FROM pg_partition_tree('orders')
SELECT spcname, pg_tablespace_location(oid) FROM pg_tablespace
SELECT count(*), sum(size) FROM pg_ls_waldir()
SELECT checkpoint_time, redo_lsn FROM pg_control_checkpoint()
SELECT * FROM pgstattuple_approx('orders')
SELECT * FROM pgstatindex('orders_pkey')
SELECT * FROM table_names LIMIT 1
WITH orders AS (SELECT relname FROM pg_class) SELECT count(*) FROM orders
WITH RECURSIVE n AS (SELECT 1 AS i UNION ALL SELECT i + 1 FROM n WHERE i < 5) SELECT array_agg(i) FROM n
SELECT DISTINCT ON (relkind) relkind, rank() OVER w FROM pg_class WINDOW w AS (PARTITION BY relkind ORDER BY relpages)
SELECT extract(epoch FROM interval '1 day'), date_trunc('hour', now()), to_char(now(), 'YYYY-MM-DD'), (now(), now()) OVERLAPS (now(), now())
SELECT substring('abc' FROM 2), position('b' IN 'abc'), trim(BOTH 'x' FROM 'xax'), overlay('abc' PLACING 'x' FROM 2), 'a' SIMILAR TO 'a%', 'a_' LIKE 'a!_' ESCAPE '!'
SELECT n, v FROM unnest(string_to_array('a,b', ',')) WITH ORDINALITY AS t (v, n)
VALUES (1, 'a' COLLATE "C"), (greatest(2, 3), coalesce(NULL, 'b'))
SELECT vat(100), grade(3)
EXPLAIN SELECT * FROM orders WHERE id = 1
EXPLAIN (FORMAT JSON, VERBOSE) SELECT count(*) FROM big_orders
EXPLAIN UPDATE orders SET total = 0 WHERE email = 'x'
[rows] SELECT * FROM orders WHERE email LIKE 'delete%' OR total BETWEEN 1 AND 2
[rows] SELECT date_trunc('month', made), sum(total), avg(total)::numeric(10, 2) FROM orders GROUP BY 1 HAVING count(*) > 0
[rows] SELECT o.id, o.extra -> 'a' ->> 'b', o.extra @> '{}', o.tags[1], jsonb_pretty(o.extra) FROM orders o
[rows] SELECT "메모" FROM "주문Log" WHERE "메모" = 'A' AND "메모" LIKE 'a%'
[rows] SELECT grade(total), json_agg(b) FROM big_orders b GROUP BY GROUPING SETS ((1), ())
[rows] SELECT * FROM orders TABLESAMPLE SYSTEM (50) WHERE EXISTS (SELECT FROM "주문Log") OR id NOT IN (SELECT 1)
[rows] SELECT id FROM ONLY orders EXCEPT SELECT id FROM big_orders
[rows] SELECT * FROM activity
[rows] EXPLAIN (ANALYZE, BUFFERS) SELECT * FROM orders ORDER BY total
