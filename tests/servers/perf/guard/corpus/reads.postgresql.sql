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
SELECT n.nspname, c.relname, CASE c.relkind WHEN 'i' THEN 'index' END, pg_catalog.pg_get_userbyid(c.relowner), am.amname, pg_catalog.pg_size_pretty(pg_catalog.pg_table_size(c.oid)), pg_catalog.obj_description(c.oid, 'pg_class') FROM pg_catalog.pg_class c LEFT JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace LEFT JOIN pg_catalog.pg_am am ON am.oid = c.relam WHERE n.nspname !~ '^pg_toast' AND c.relname OPERATOR(pg_catalog.~) '^(orders.*)$' COLLATE pg_catalog.default AND pg_catalog.pg_table_is_visible(c.oid)
SELECT stxrelid::pg_catalog.regclass, stxnamespace::pg_catalog.regnamespace::pg_catalog.text, pg_catalog.pg_get_statisticsobjdef_columns(oid), 'd' = any(stxkind) FROM pg_catalog.pg_statistic_ext
SELECT polname, CASE WHEN polroles = '{0}' THEN NULL ELSE array_to_string(array(SELECT rolname FROM pg_catalog.pg_roles WHERE oid = any (polroles) ORDER BY 1), ',') END, pg_get_expr(polqual, polrelid) FROM pg_policy
SELECT r.rolname, r.rolconnlimit, ARRAY(SELECT b.rolname FROM pg_auth_members m JOIN pg_roles b ON (m.roleid = b.oid) WHERE m.member = r.oid) AS memberof, shobj_description(r.oid, 'pg_authid') FROM pg_roles r WHERE r.rolname !~ '^pg_'
SELECT inhrelid::regclass, pg_get_expr(c.relpartbound, c.oid), pg_get_partkeydef(inhparent), pg_get_partition_constraintdef(inhrelid) FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid
SELECT p.proname, pg_get_function_result(p.oid), pg_get_function_identity_arguments(p.oid), pg_get_function_sqlbody(p.oid) FROM pg_proc p WHERE pronamespace = 'app'::regnamespace
SELECT t.typname, string_agg(e.enumlabel, ', ' ORDER BY e.enumsortorder) FROM pg_type t JOIN pg_enum e ON e.enumtypid = t.oid GROUP BY 1
SELECT d.datname, array_to_string(d.datacl, E'\n'), CASE WHEN has_database_privilege(d.datname, 'CONNECT') THEN pg_size_pretty(pg_database_size(d.datname)) END FROM pg_database d
SELECT tablename, ceil(reltuples * (24 + sum((1 - null_frac) * avg_width)) / (current_setting('block_size')::numeric - 20)) AS expected, relpages, CASE WHEN version() ~ '64-bit' THEN 8 ELSE 4 END, coalesce(substring(array_to_string(reloptions, ' ') FROM 'fillfactor=([0-9]+)')::smallint, 100) FROM pg_stats s JOIN pg_class c ON c.relname = s.tablename WHERE schemaname = 'app' GROUP BY tablename, reltuples, relpages, reloptions
SELECT indexrelid::regclass, string_to_array(textin(int2vectorout(indkey)), ' ')::int[] FROM pg_index WHERE indrelid = 'orders'::regclass
SELECT indrelid::regclass, array_agg(indexrelid::regclass) FROM pg_index GROUP BY indrelid, indkey HAVING count(*) > 1
SELECT conrelid::regclass FROM pg_constraint c WHERE contype = 'f' AND NOT EXISTS (SELECT FROM pg_index i WHERE i.indrelid = c.conrelid AND (i.indkey::smallint[])[0:cardinality(c.conkey) - 1] OPERATOR(pg_catalog.@>) c.conkey)
SELECT w.pid, h.pid, ha.query FROM pg_locks w JOIN pg_locks h ON h.locktype = w.locktype AND h.relation IS NOT DISTINCT FROM w.relation AND h.pid != w.pid JOIN pg_catalog.pg_stat_activity ha ON ha.pid = h.pid WHERE NOT w.granted
WITH RECURSIVE tree AS (SELECT pid, ARRAY[pid] AS path FROM pg_stat_activity WHERE pg_blocking_pids(pid) = '{}' UNION ALL SELECT a.pid, path || a.pid FROM pg_stat_activity a JOIN tree ON tree.pid = ANY (pg_blocking_pids(a.pid))) SELECT repeat(' ', array_length(path, 1)) || pid FROM tree
SELECT format('SELECT pg_terminate_backend(%s);', pid) FROM pg_stat_activity WHERE state = 'idle in transaction' AND state_change < current_timestamp - INTERVAL '5' MINUTE
SELECT pid FROM -- the activity table<newline>pg_stat_activity<newline>WHERE state = 'active'
SELECT rolname FROM ONLY pg_authid
SELECT pid FROM pg_catalog /* the server's */ . pg_stat_activity
TABLE /* all of it */ pg_stat_activity
SELECT name, current_setting(name), source FROM pg_settings WHERE source NOT IN ('default', 'override')
SELECT current_setting('work_mem'::text), current_setting('app.tenant', true), pg_size_bytes(current_setting('shared_buffers'))
SELECT name, setting::bigint * 8192 FROM pg_settings WHERE name IN ('shared_buffers', 'effective_cache_size')
SELECT pg_stat_get_backend_pid(id), pg_stat_get_backend_wait_event(id), pg_stat_get_backend_xact_start(id), pg_stat_get_backend_dbid(id) FROM pg_stat_get_backend_idset() id
SELECT relname, pg_stat_get_live_tuples(oid), pg_stat_get_mod_since_analyze(oid), pg_stat_get_autovacuum_count(oid), pg_stat_get_ins_since_vacuum(oid) FROM pg_class WHERE relname = 'orders'
SELECT txid_snapshot_xmin(txid_current_snapshot()), txid_status(3), pg_snapshot_xmax(pg_current_snapshot())
SELECT greatest(age(c.relfrozenxid), age(t.relfrozenxid)), 2 ^ 31 - 1000000 FROM pg_class c LEFT JOIN pg_class t ON c.reltoastrelid = t.oid LIMIT 3
SELECT c.relname, count(*) FROM pg_buffercache b JOIN pg_class c ON b.relfilenode = pg_relation_filenode(c.oid) GROUP BY 1 ORDER BY 2 DESC LIMIT 5
SELECT substring(query, 1, 50), 100.0 * shared_blks_hit / nullif(shared_blks_hit + shared_blks_read, 0), round((100 * total_exec_time / sum(total_exec_time) OVER ())::numeric, 2), userid::regrole FROM pg_stat_statements LIMIT 5
SELECT * FROM pg_stat_user_functions
SELECT * FROM pg_stat_database_conflicts
SELECT * FROM pg_replication_origin_status
SELECT * FROM pg_shmem_allocations ORDER BY size DESC LIMIT 3
SELECT * FROM pg_timezone_names WHERE name = 'Asia/Seoul'
SELECT slot_name, wal_status, safe_wal_size, age(catalog_xmin) FROM pg_replication_slots
SELECT * FROM pg_ls_tmpdir() UNION ALL SELECT * FROM pg_ls_archive_statusdir()
SELECT system_identifier, timeline_id FROM pg_control_system(), pg_control_checkpoint()
SELECT pg_describe_object(classid, objid, objsubid) FROM pg_depend WHERE refobjid = 'orders'::regclass
SELECT view_name FROM information_schema.view_table_usage WHERE table_name = 'orders'
SELECT * FROM information_schema.constraint_column_usage WHERE table_name = 'orders'
SELECT information_schema._pg_char_max_length(atttypid, atttypmod), information_schema._pg_numeric_precision(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'orders'::regclass
SELECT (information_schema._pg_expandarray(indkey)).n FROM pg_index WHERE indrelid = 'orders'::regclass
SELECT option_name, option_value FROM pg_class, pg_options_to_table(reloptions)
SELECT tgname, pg_get_triggerdef(oid, true) FROM pg_trigger WHERE NOT tgisinternal
SELECT attname, array_length(most_common_freqs, 1), most_common_vals IS NULL FROM pg_stats WHERE tablename = 'orders'
SELECT usename FROM pg_shadow WHERE passwd LIKE 'md5%' OR passwd IS NULL
SELECT ('x' || substr(md5('a'), 1, 8))::bit(32)::int, int4larger(1, 2), hashint4(1), timestamptz_pl_interval(now(), '1 day')
SELECT regproc('now'), regtype('int4'), 'lower(text)'::regprocedure, pg_get_ruledef(oid) FROM pg_rewrite LIMIT 1
SELECT pg_trigger_depth(), pg_listening_channels(), get_current_ts_config()
SELECT * FROM pg_get_catalog_foreign_keys() LIMIT 1
SELECT pg_get_object_address('table', '{app,orders}', '{}')
SELECT * FROM ts_debug('english', 'running dogs')
SELECT show_trgm('word'), similarity('word', 'ward'), 'word' % 'ward', show_limit()
SELECT to_int('x'), is_paid('paid', 'a')
SELECT product(n) FROM generate_series(1, 5) n
SELECT day::date, extract(isodow FROM day) FROM generate_series(current_date - 6, current_date, '1 day') day
SELECT make_interval(days => 3), justify_hours('50 hours'), date_bin('15 min', now(), '2027-01-01'), localtimestamp(0)
SELECT * FROM jsonb_to_recordset('[{"a": 1}]') AS r (a int, b text[])
SELECT (jsonb_populate_record(NULL::customers, '{"id": 1}')).id
SELECT * FROM json_populate_recordset(NULL::orders, '[{"id": 1}]')
SELECT * FROM xmltable('/r' PASSING '<r><a>1</a></r>' COLUMNS a int PATH 'a')
SELECT 1 AS one;;
SELECT 1 AS one \gx
(SELECT 1) EXCEPT (SELECT 2) ORDER BY 1 OFFSET 0 ROWS FETCH FIRST 1 ROW WITH TIES
SHOW search_path
SHOW TRANSACTION ISOLATION LEVEL
SHOW archive_mode
EXPLAIN (COSTS OFF) SELECT * FROM customers WHERE plan = plan_of(1)
EXPLAIN SELECT * FROM monthly
[rows] SELECT * FROM customers
[rows] SELECT * FROM monthly
[rows] SELECT plan_of(1)
[rows] SELECT greeting(1)
[rows] SELECT * FROM top_orders()
[rows] SELECT tableoid::regclass, count(*) FROM visits GROUP BY 1
[rows] SELECT ctid, xmin, age(xmin), pg_column_size(o.*) FROM orders o
[rows] SELECT c.name, c.labels -> 'a', akeys(c.labels), hstore_to_json(labels), hstore(c), 'x@y'::address, c.plan::text FROM customers c WHERE c.name % 'Lee' ORDER BY c.name <-> 'Le'
[rows] SELECT id, total - lag(total, 1, 0) OVER w, sum(total) OVER (w ROWS BETWEEN 2 PRECEDING AND CURRENT ROW EXCLUDE TIES) FROM orders WINDOW w AS (ORDER BY made, id)
[rows] SELECT e.key, jsonb_typeof(e.value), extra #>> '{a,b}', jsonb_path_query_first(extra, '$.a.b'), extra @? '$.a', extra['a'] FROM orders CROSS JOIN LATERAL jsonb_each(extra) e
[rows] SELECT date_trunc('week', c.joined), count(DISTINCT o.id), mode() WITHIN GROUP (ORDER BY total), grouping(c.plan) FROM customers c FULL JOIN orders o USING (id) GROUP BY CUBE (1, c.plan)
[rows] SELECT width_bucket(total, 0, 10, 5), repeat('■', count(*)::int) FROM orders WHERE made <@ tstzrange(now() - interval '1 day', NULL) AND tags && ARRAY['a'] GROUP BY 1
[rows] SELECT ts_rank(to_tsvector('simple', name), q), ts_lexize('english_stem', 'dogs') FROM customers, websearch_to_tsquery('simple', 'lee') q
[rows] WITH m AS MATERIALIZED (SELECT * FROM orders) SELECT json_build_object('n', count(*), 'ids', json_agg(id ORDER BY id DESC)) FROM m WHERE total BETWEEN SYMMETRIC 3 AND 1 AND email LIKE ANY (ARRAY['k%'])
[rows] SELECT turnover()
