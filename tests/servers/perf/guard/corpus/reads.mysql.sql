SELECT 1
SELECT 1;
-- why is it slow?<newline>SELECT version()
# a note<newline>/* ticket */ SELECT now(), utc_timestamp(), convert_tz(now(), '+00:00', '+09:00')
SELECT 'delete%', ';', "DROP TABLE x; --", 'it\'s', 'a''b' FROM DUAL
SELECT REPLACE('a', 'a', 'b'), TRUNCATE(1.55, 1), INSERT('abc', 1, 1, 'x'), 5--1, .5e1, 0x41, x'41', 7 DIV (2), 7 MOD 2
SELECT @@version, @@global.max_connections, @@session.time_zone, @@innodb_buffer_pool_size / 1024 / 1024
SELECT current_user(), database(), connection_id(), user()
SELECT extract(HOUR FROM now()), trim(LEADING '0' FROM '01'), substring('abc' FROM 2 FOR 1), position('b' IN 'abc')
SELECT CAST('1.5' AS DECIMAL(4, 1)), CONVERT('a' USING utf8mb4), CONVERT('1', CHAR(3)), CAST(now() AS DATETIME(3)), _utf8mb4'a'
SELECT now() - INTERVAL (1 + 1) HOUR, timestampdiff(SECOND, '2027-01-01', now()), date_format(now(), '%Y-%m'), from_unixtime(0)
SELECT count (*) FROM information_schema.engines
SHOW DATABASES
SHOW TABLES
SHOW FULL TABLES FROM shop WHERE table_type = 'VIEW'
SHOW TABLE STATUS LIKE 'orders'
SHOW CREATE TABLE orders
SHOW CREATE TABLE shop.`주문Log`
SHOW CREATE VIEW big_orders
SHOW CREATE FUNCTION vat
SHOW FULL COLUMNS FROM orders
SHOW INDEX FROM orders
SHOW TRIGGERS
SHOW EVENTS
SHOW PROCEDURE STATUS WHERE db = 'shop'
SHOW PROCESSLIST
SHOW FULL PROCESSLIST
SHOW ENGINE INNODB STATUS
SHOW ENGINES
SHOW PLUGINS
SHOW GLOBAL STATUS LIKE 'Threads%'
SHOW GLOBAL VARIABLES WHERE Variable_name IN ('max_connections', 'read_only')
SHOW VARIABLES LIKE '%timeout%'
SHOW REPLICA STATUS
SHOW BINARY LOGS
SHOW GRANTS
SHOW OPEN TABLES WHERE in_use > 0
SHOW COLLATION LIKE 'utf8mb4_bin'
SHOW WARNINGS
DESCRIBE orders
DESC shop.orders
SELECT * FROM information_schema.processlist WHERE command <> 'Sleep' ORDER BY time DESC
SELECT user, substring_index(host, ':', 1) AS client, count(*) FROM information_schema.processlist GROUP BY 1, 2 WITH ROLLUP
SELECT processlist.id, left(info, 80) FROM information_schema.processlist LEFT JOIN information_schema.innodb_trx ON trx_mysql_thread_id = id
SELECT trx_id, trx_started, trx_query FROM information_schema.innodb_trx t ORDER BY trx_started LIMIT 0, 5
SELECT table_schema, round(sum(data_length + index_length) / 1048576, 1) AS mb FROM information_schema.tables WHERE table_schema = 'shop' GROUP BY table_schema
SELECT table_name, table_rows, auto_increment, data_free FROM INFORMATION_SCHEMA.TABLES WHERE table_schema = DATABASE()
SELECT column_name, column_type FROM information_schema.columns WHERE (table_schema, table_name) = ('shop', 'orders')
SELECT index_name, group_concat(column_name ORDER BY seq_in_index SEPARATOR ', ') FROM information_schema.statistics WHERE table_schema = 'shop' GROUP BY table_name, index_name
SELECT t.table_name FROM information_schema.tables t LEFT JOIN information_schema.table_constraints c USING (table_schema, table_name) WHERE c.constraint_name IS NULL AND t.table_schema = 'shop'
SELECT * FROM information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL AND table_schema = 'shop'
SELECT * FROM information_schema.partitions WHERE table_schema = 'shop'
SELECT routine_name, routine_definition FROM information_schema.routines WHERE routine_schema = 'shop'
SELECT name, count FROM information_schema.innodb_metrics WHERE name = 'trx_rseg_history_len'
SELECT * FROM information_schema.innodb_buffer_pool_stats
SELECT * FROM information_schema.user_privileges
SELECT digest_text, count_star, sum_timer_wait / 1e12 FROM performance_schema.events_statements_summary_by_digest ORDER BY 3 DESC LIMIT 10
SELECT * FROM performance_schema.events_statements_current
SELECT * FROM performance_schema.metadata_locks m JOIN performance_schema.threads t ON t.thread_id = m.owner_thread_id
SELECT event_name, count_star FROM performance_schema.events_waits_summary_global_by_event_name WHERE count_star > 0
SELECT * FROM performance_schema.table_io_waits_summary_by_index_usage WHERE object_schema = 'shop'
SELECT * FROM performance_schema.global_status WHERE variable_name LIKE 'Innodb%'
SELECT * FROM performance_schema.replication_applier_status_by_worker
SELECT * FROM performance_schema.session_connect_attrs
[mysql] SELECT * FROM performance_schema.data_locks
[mysql] SELECT * FROM performance_schema.data_lock_waits
[mysql] SELECT * FROM performance_schema.error_log ORDER BY logged DESC LIMIT 5
[mysql] SELECT format_bytes(1024), format_pico_time(1000), any_value(1), regexp_like('a', 'a')
SELECT * FROM sys.innodb_lock_waits
SELECT * FROM sys.schema_unused_indexes
SELECT * FROM sys.schema_redundant_indexes WHERE table_schema = 'shop'
SELECT rows_selected FROM sys.schema_index_statistics
SELECT * FROM sys.`x$statement_analysis` LIMIT 3
SELECT conn_id, current_statement FROM sys.session
SELECT sys.format_bytes(1024), sys.format_time(1000)
SELECT user, host, plugin FROM mysql.user
SELECT * FROM mysql.innodb_table_stats
WITH orders AS (SELECT 1 AS a), more (b) AS (SELECT a FROM orders) SELECT * FROM orders, more
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5) SELECT sum(i) FROM n
(SELECT 1) UNION ALL (SELECT 2) ORDER BY 1
SELECT engine, row_number() OVER (ORDER BY engine), count(*) OVER w FROM information_schema.engines WINDOW w AS (), v AS ()
SELECT * FROM JSON_TABLE('[1]', '$[*]' COLUMNS (a INT PATH '$')) AS j
SELECT vat(100), grade(3)
EXPLAIN SELECT * FROM orders WHERE total = 1
EXPLAIN FORMAT=JSON SELECT count(*) FROM big_orders
EXPLAIN UPDATE orders SET total = 0 WHERE email = 'x'
[rows] SELECT * FROM orders WHERE email LIKE 'delete%' OR total BETWEEN 1 AND 2
[rows] SELECT date(made), sum(total), IF(count(*) > 1, 'many', 'one') FROM shop.orders GROUP BY 1 HAVING sum(total) > 0
[rows] SELECT json_extract(extra, '$.a'), `메모` FROM orders o FORCE INDEX (by_total) LEFT OUTER JOIN `주문Log` l ON (l.id = o.id)
[rows] SELECT 메모 FROM 주문Log
[rows] SELECT /*+ NO_ICP(orders) */ SQL_NO_CACHE DISTINCT total FROM orders WHERE id NOT IN (SELECT id FROM big_orders) AND total > ANY (SELECT 0)
[rows] SELECT words, first_email() FROM big_orders WHERE EXISTS (SELECT 1 FROM (SELECT id FROM orders) AS d)
[rows] SELECT * FROM activity
[rows] [mysql] EXPLAIN ANALYZE SELECT * FROM orders ORDER BY email
[rows] [mariadb] ANALYZE SELECT * FROM orders ORDER BY email
SHOW ENGINE INNODB STATUS\G
SELECT * FROM sys.metrics LIMIT 1 \G
SHOW ENGINE PERFORMANCE_SCHEMA STATUS
SHOW COUNT(*) WARNINGS
SHOW GLOBAL STATUS WHERE Variable_name LIKE 'Com%' AND Value > 0
SHOW LOCAL VARIABLES LIKE 'time_zone'
SHOW TABLE STATUS FROM shop WHERE Data_free > 0 AND Engine IN ('InnoDB')
SHOW KEYS IN orders FROM shop WHERE Key_name <> 'PRIMARY'
SHOW GRANTS FOR CURRENT_USER()
SHOW GRANTS FOR 'owner'@'%'
SHOW CREATE DATABASE shop
SHOW CHARACTER SET LIKE 'utf8%'
SHOW TRIGGERS WHERE Event = 'UPDATE'
[mariadb] SHOW ALL SLAVES STATUS
[mariadb] SHOW INDEX_STATISTICS
DESCRIBE orders email
DESC orders 'e%'
EXPLAIN orders
SELECT @@global.sql_mode, @@read_only, @@hostname, @@GLOBAL.log_bin, @@ssl_key
[mysql] SELECT @@sql_require_primary_key, @@disconnect_on_expired_password, @@global.gtid_executed
SELECT concat('KILL ', id, ';') FROM information_schema.processlist WHERE command = 'Sleep' AND time > 600
[mysql] SELECT performance_schema.threads.thread_id FROM performance_schema.threads
[mysql] SELECT information_schema.processlist.id FROM information_schema.processlist
SELECT t.trx_id, timestampdiff(SECOND, t.trx_started, now()), h.sql_text FROM information_schema.innodb_trx t JOIN performance_schema.threads th ON th.processlist_id = t.trx_mysql_thread_id JOIN performance_schema.events_statements_history h USING (thread_id) ORDER BY h.event_id
[mysql] SELECT r.trx_query, b.trx_mysql_thread_id FROM performance_schema.data_lock_waits w INNER JOIN information_schema.innodb_trx b ON b.trx_id = w.blocking_engine_transaction_id INNER JOIN information_schema.innodb_trx r ON r.trx_id = w.requesting_engine_transaction_id
[mariadb] SELECT * FROM information_schema.innodb_lock_waits w JOIN information_schema.innodb_locks l ON l.lock_id = w.blocking_lock_id
SELECT (1 - a.variable_value / b.variable_value) * 100 FROM performance_schema.global_status a, performance_schema.global_status b WHERE a.variable_name = 'Innodb_buffer_pool_reads' AND b.variable_name = 'Innodb_buffer_pool_read_requests'
[mysql] SELECT v.variable_name, v.variable_value, i.variable_source FROM performance_schema.global_variables v JOIN performance_schema.variables_info i USING (variable_name) WHERE i.variable_source <> 'COMPILED'
[mysql] SELECT left(query_sample_text, 60), quantile_95, format_pico_time(avg_timer_wait) FROM performance_schema.events_statements_summary_by_digest WHERE query_sample_text LIKE 'SELECT%' LIMIT 5
[mysql] SELECT * FROM performance_schema.replication_group_members
[mysql] SELECT * FROM performance_schema.replication_asynchronous_connection_failover
[mysql] SELECT * FROM performance_schema.keyring_component_status
[mysql] SELECT * FROM performance_schema.events_errors_summary_global_by_error WHERE sum_error_raised > 0
[mysql] SELECT * FROM information_schema.innodb_tablespaces ORDER BY file_size DESC LIMIT 3
[mysql] SELECT * FROM mysql.component
[mariadb] SELECT * FROM information_schema.innodb_sys_tablespaces
[mariadb] SELECT db, name FROM mysql.proc WHERE db = 'shop'
SELECT * FROM information_schema.innodb_ft_default_stopword
SELECT * FROM mysql.func
SELECT start_time, query_time, rows_examined, sql_text FROM mysql.slow_log ORDER BY query_time DESC LIMIT 10
SELECT user, host FROM mysql.user WHERE authentication_string = ''
SELECT index_name, stat_value * @@innodb_page_size FROM mysql.innodb_index_stats WHERE stat_name = 'size'
SELECT * FROM performance_schema.host_cache
SELECT * FROM performance_schema.setup_consumers WHERE enabled = 'NO'
SELECT * FROM performance_schema.prepared_statements_instances
SELECT * FROM performance_schema.events_stages_current WHERE event_name LIKE 'stage/innodb/alter%'
SELECT * FROM sys.host_summary
SELECT * FROM sys.user_summary_by_statement_type
SELECT * FROM sys.memory_global_by_current_bytes LIMIT 5
SELECT * FROM sys.io_global_by_file_by_bytes LIMIT 5
SELECT * FROM sys.waits_global_by_latency
SELECT * FROM sys.statements_with_full_table_scans LIMIT 5
SELECT * FROM sys.statements_with_runtimes_in_95th_percentile LIMIT 1
SELECT * FROM sys.schema_auto_increment_columns
SELECT * FROM sys.schema_table_lock_waits
SELECT * FROM sys.x$processlist WHERE conn_id IS NOT NULL
SELECT * FROM sys.x$schema_flattened_keys WHERE table_schema = 'shop'
SELECT sys.ps_is_consumer_enabled('events_statements_history'), sys.ps_is_instrument_default_enabled('a'), sys.sys_get_config('statement_truncate_len', 64), sys.list_add('a', 'b')
SELECT table_name, (CASE data_type WHEN 'int' THEN 4294967295 ELSE ~0 END >> IF(locate('unsigned', column_type) > 0, 0, 1)) FROM information_schema.columns WHERE extra = 'auto_increment' AND table_schema NOT IN ('mysql', 'sys')
SELECT k.table_name, r.update_rule, r.delete_rule FROM information_schema.key_column_usage k NATURAL JOIN information_schema.referential_constraints r
SELECT substring('abcdef' FROM (1) FOR (2)), trim(BOTH ('x') FROM 'xax'), trim(TRAILING ('x') FROM 'ax'), 'a' LIKE ('a') ESCAPE ('!')
SELECT SQL_NO_CACHE (1 + 1), one FROM (SELECT 1 AS one) t
SELECT DISTINCTROW (1)
SELECT hex(weight_string('a')), uncompress(compress('a')), length(random_bytes(4)), is_ipv4_mapped(inet6_aton('::1')), hex(aes_encrypt('a', 'k'))
SELECT convert('1', DECIMAL(4, 1)), convert('a', NCHAR(3)), cast(1 AS UNSIGNED INTEGER), cast('a' AS CHAR(3) CHARACTER SET utf8mb4) COLLATE utf8mb4_bin, N'김', b'01'
SELECT * FROM JSON_TABLE('[{"a": 1, "b": [2]}]', '$[*]' COLUMNS (n FOR ORDINALITY, a BIGINT(20) PATH '$.a', t TINYINT(1) EXISTS PATH '$.t', NESTED PATH '$.b[*]' COLUMNS (b SMALLINT(5) PATH '$'))) j
SELECT extractvalue('<a>1</a>', '/a'), json_merge_patch('{}', '{}'), json_array_append('[]', '$', 1)
[mysql] SELECT json_schema_valid('{}', '{}'), 1 MEMBER OF ('[1]'), json_value('{"a": 1}', '$.a' RETURNING DECIMAL(4, 1)), json_storage_free('{}')
[mysql] SELECT * FROM (VALUES ROW(1, 2), ROW(3, 4)) AS v (a, b)
[mariadb] SELECT json_compact('{ }'), nvl2(1, 2, 3), add_months(now(), 1), chr(65), natural_sort_key('a1')
SELECT last_day(now()) + INTERVAL 1 DAY, yearweek(now(), 3), extract(YEAR_MONTH FROM now()), now(6), sec_to_time(3600), DATE '2027-01-02'
WITH RECURSIVE days AS (SELECT curdate() - INTERVAL 6 DAY AS day UNION ALL SELECT day + INTERVAL 1 DAY FROM days WHERE day < curdate()) SELECT dayname(day) FROM days
SELECT 1 AS `select`, t.`from`, t.lock FROM (SELECT 1 AS `from`, 2 AS `lock`) t
SELECT 1 EXCEPT SELECT 2 INTERSECT (SELECT 3)
SELECT plan_name('paid')
SELECT workdays('2027-01-01', '2027-01-09')
EXPLAIN SELECT * FROM monthly
[rows] SELECT * FROM monthly
[rows] SELECT * FROM ranked
[rows] SELECT greeting(1)
[rows] SELECT turnover()
[rows] SELECT * FROM shop.2026_visits PARTITION (p0) v
[rows] SELECT name, MATCH (name) AGAINST ('lee' IN BOOLEAN MODE) FROM customers WHERE name SOUNDS LIKE ('Li')
[rows] SELECT st_astext(st_centroid(place)), st_srid(place), mbrcontains(st_buffer(place, 1), place) FROM customers
[rows] SELECT id, total - lag(total) OVER (ORDER BY id), sum(total) OVER (ORDER BY id ROWS BETWEEN 2 PRECEDING AND CURRENT ROW) FROM orders IGNORE INDEX (by_total)
[rows] SELECT STRAIGHT_JOIN o.id, c.* FROM orders o, customers c WHERE (o.id, c.id) IN ((1, 1)) AND o.total <=> 1 LIMIT 5 OFFSET 0
[rows] [mysql] SELECT extra ->> '$.a', l.n FROM orders o, LATERAL (SELECT count(*) AS n FROM customers c WHERE c.id = o.id) l
[rows] [mysql] SELECT plan, grouping(plan), count(*) FROM customers GROUP BY plan WITH ROLLUP
[rows] [mysql] SELECT /*+ INDEX(`orders` `by_total`) */ total FROM orders
