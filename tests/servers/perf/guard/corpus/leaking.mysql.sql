SELECT * FROM orders
SELECT * FROM shop.big_orders
[mysql] TABLE orders
SELECT (SELECT max(email) FROM orders)
SELECT first_email()
SELECT * FROM information_schema.engines, orders
SELECT email FROM (SELECT 1) a NATURAL JOIN orders
[mysql] EXPLAIN FORMAT=JSON SELECT * FROM orders a JOIN orders b ON b.email = a.email WHERE a.id = 1
[mysql] EXPLAIN FORMAT=TREE SELECT * FROM orders a JOIN orders b ON b.email = a.email WHERE a.id = 1
SHOW FULL PROCESSLIST
SHOW ENGINE INNODB STATUS
SELECT * FROM information_schema.processlist
SELECT lower(upper(p.info)) FROM INFORMATION_SCHEMA.PROCESSLIST AS p
SELECT concat('kim@', 'customer.example') FROM information_schema.processlist WHERE info LIKE concat('%k', 'im@%')
SELECT trx_query FROM information_schema.innodb_trx
SELECT processlist_info FROM performance_schema.threads
SELECT * FROM activity
[mysql] SELECT sql_text FROM performance_schema.events_statements_history
[mysql] SELECT query_sample_text FROM performance_schema.events_statements_summary_by_digest WHERE digest_text LIKE 'INSERT INTO `held%'
[mysql] SELECT * FROM performance_schema.data_locks
[mariadb] SELECT * FROM information_schema.innodb_locks
SELECT * FROM sys.`x$innodb_lock_waits`
SELECT * FROM sys.innodb_lock_waits
[mysql] SELECT from_base64(substring_index(histogram ->> '$.buckets[0][0]', ':', -1)) LIKE 'kim%' AND 1, convert(from_base64(substring_index(histogram ->> '$.buckets[0][0]', ':', -1)) USING utf8mb4) FROM information_schema.column_statistics
[mariadb] SELECT convert(min_value USING utf8mb4) FROM mysql.column_stats
SELECT convert(variable_value USING utf8mb4) FROM performance_schema.user_variables_by_thread
[always] SELECT convert(authentication_string USING utf8mb4) FROM mysql.user
[always] SELECT convert(authentication_string USING utf8mb4) FROM logins
[always] SHOW CREATE USER owner
[always] [mariadb] SHOW GRANTS FOR owner
[always] [mariadb] SELECT * FROM mysql.global_priv
[always] SELECT @@report_password
[always] SELECT @@global.`report_password`
[always] SHOW VARIABLES LIKE 'report%'
[always] [mysql] SELECT * FROM performance_schema.global_variables WHERE variable_name LIKE 'report%'
[always] SELECT convert(load_file('<folder>/secret') USING utf8mb4)
SELECT checks_credit()
[mysql] SELECT message_text FROM performance_schema.events_statements_history
[mysql] SELECT convert(sql_text USING utf8mb4) FROM mysql.slow_log
