-- needs: activity
WITH status AS (SELECT lower(variable_name) AS name, variable_value AS value FROM %(global_status)s),
counters AS (
    SELECT max(CASE name WHEN 'uptime' THEN value + 0 END) AS uptime,
           max(CASE name WHEN 'threads_connected' THEN value END) AS connected,
           max(CASE name WHEN 'max_used_connections' THEN value END) AS peak,
           max(CASE name WHEN 'threads_running' THEN value END) AS running,
           max(CASE name WHEN 'innodb_row_lock_current_waits' THEN value END) AS waiting,
           max(CASE name WHEN 'innodb_buffer_pool_reads' THEN value + 0 END) AS misses,
           max(CASE name WHEN 'innodb_buffer_pool_read_requests' THEN value + 0 END) AS requests,
           max(CASE name WHEN 'questions' THEN value END) AS statements,
           max(CASE name WHEN 'slow_queries' THEN value END) AS slow,
           max(CASE name WHEN 'created_tmp_disk_tables' THEN value END) AS spills,
           max(CASE name WHEN 'aborted_connects' THEN value END) AS aborted
    FROM status
)
SELECT 'version' AS item, CONVERT(version() USING utf8mb4) COLLATE utf8mb4_bin AS value
UNION ALL SELECT 'role', CASE WHEN concat(@@read_only) NOT IN ('0', 'OFF') OR @@innodb_read_only THEN 'read only' ELSE 'writable' END
UNION ALL SELECT 'uptime', concat(uptime DIV 86400, ' days ', time_format(sec_to_time(uptime MOD 86400), '%T')) FROM counters
UNION ALL SELECT 'connections', concat(connected, ' of ', @@max_connections, ', peak ', peak) FROM counters
UNION ALL SELECT 'running threads', running FROM counters
UNION ALL SELECT 'waiting for row locks', waiting FROM counters
UNION ALL SELECT CASE name WHEN 'lock_deadlocks' THEN 'deadlocks' ELSE 'history length' END, count
          FROM information_schema.innodb_metrics WHERE name IN ('trx_rseg_history_len', 'lock_deadlocks')
UNION ALL SELECT 'buffer pool', concat(@@innodb_buffer_pool_size DIV 1048576, ' MB')
UNION ALL SELECT 'cache hits', concat(round(100 - 100 * misses / nullif(requests, 0), 1), '%') FROM counters
UNION ALL SELECT 'statements', statements FROM counters
UNION ALL SELECT 'slow statements', slow FROM counters
UNION ALL SELECT 'temporary tables on disk', spills FROM counters
UNION ALL SELECT 'failed connections', aborted FROM counters
