-- replication into this server
-- ko: 이 서버로 들어오는 복제
-- mask-message: last_io_error, last_sql_error
SHOW REPLICA STATUS
