-- the server's state
-- ko: 서버 상태
SELECT (SELECT variable_value FROM information_schema.global_status WHERE variable_name = 'Uptime') AS uptime_seconds,
       @@global.read_only OR @@global.innodb_read_only AS is_read_only,
       (SELECT variable_value FROM information_schema.global_status WHERE variable_name = 'Threads_connected') AS connections,
       @@global.max_connections AS max_connections,
       @@global.max_user_connections AS max_user_connections
