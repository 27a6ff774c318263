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
