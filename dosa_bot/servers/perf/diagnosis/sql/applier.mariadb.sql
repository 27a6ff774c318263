-- replication into this server
-- mask-message: last_io_error, last_sql_error
SHOW ALL SLAVES STATUS
