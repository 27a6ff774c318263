"""Queries on the servers' own views, with which a case proves what it has staged."""

MB = 1 << 20


def waiting(scene, session, seconds=4):
    """The session has waited this long for a lock."""
    return scene.pick(
        f"SELECT 1 FROM pg_locks WHERE pid = {session.id} AND NOT granted AND waitstart <= now() - interval '{seconds} s'",
        f"SELECT 1 FROM performance_schema.threads WHERE processlist_id = {session.id} AND processlist_time >= {seconds} "
        "AND (processlist_state LIKE 'Waiting for%' OR processlist_state = 'User lock' "
        "OR thread_id IN (SELECT requesting_thread_id FROM performance_schema.data_lock_waits))",
    )


def lock_waiters(scene):
    return scene.pick(
        "(SELECT count(*) FROM pg_locks WHERE NOT granted)",
        "((SELECT count(DISTINCT requesting_thread_id) FROM performance_schema.data_lock_waits) "
        "+ (SELECT count(*) FROM performance_schema.metadata_locks WHERE lock_status = 'PENDING'))",
    )


def running(scene, session, seconds):
    """The session's statement has run this long, and nobody waits for a lock."""
    return (
        scene.pick(
            f"SELECT 1 FROM pg_stat_activity WHERE pid = {session.id} AND state = 'active' AND query_start <= now() - interval '{seconds} s'",
            f"SELECT 1 FROM performance_schema.processlist WHERE id = {session.id} AND command = 'Query' AND time >= {seconds}",
        )
        + f" AND {lock_waiters(scene)} = 0"
    )


def in_transaction(scene, session, seconds):
    return scene.pick(
        f"SELECT 1 FROM pg_stat_activity WHERE pid = {session.id} AND xact_start <= now() - interval '{seconds} s'",
        "SELECT 1 FROM performance_schema.events_transactions_current JOIN performance_schema.threads USING (thread_id) "
        f"WHERE processlist_id = {session.id} AND state = 'ACTIVE' AND timer_wait >= {seconds}e12",
    )


def idle(scene, session, seconds):
    return scene.pick(
        f"SELECT 1 FROM pg_stat_activity WHERE pid = {session.id} AND state = 'idle' AND state_change <= now() - interval '{seconds} s'",
        f"SELECT 1 FROM performance_schema.processlist WHERE id = {session.id} AND command = 'Sleep' AND time >= {seconds}",
    )


def status(name):
    return f"(SELECT variable_value + 0 FROM performance_schema.global_status WHERE variable_name = '{name}')"


def innodb_metric(name):
    return f"(SELECT count FROM information_schema.innodb_metrics WHERE name = '{name}')"


def connections(scene):
    return scene.pick(
        "(SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend')",
        status("Threads_connected"),
    )


def deadlocks(scene):
    return scene.pick("(SELECT sum(deadlocks) FROM pg_stat_database)", innodb_metric("lock_deadlocks"))


def uptime(scene):
    return scene.pick("extract(epoch FROM now() - pg_postmaster_start_time())", status("Uptime"))


def counters_age(scene):
    return scene.pick(
        "(SELECT extract(epoch FROM now() - stats_reset) FROM pg_stat_database WHERE datname = current_database())",
        status("Uptime"),
    )


def log_bytes(scene):
    return scene.pick("pg_current_wal_lsn() - '0/0'", status("Innodb_os_log_written"))


def statements_on(scene, table):
    """A FROM clause: the statistics of the statements that name a table."""
    return scene.pick(
        f"FROM pg_stat_statements WHERE query LIKE '%{table}%'",
        f"FROM performance_schema.events_statements_summary_by_digest WHERE digest_text LIKE '%{table}%'",
    )


def calls(scene, table):
    return f"(SELECT sum({scene.pick('calls', 'count_star')}) {statements_on(scene, table)})"


def scanned(scene, table, times, rows):
    """The table was read whole so many times, at so many rows each."""
    return scene.pick(
        f"SELECT 1 FROM pg_stat_user_tables WHERE relname = '{table}' AND seq_tup_read >= {times * rows}",
        f"SELECT 1 {statements_on(scene, table)} AND count_star >= {times} AND sum_rows_examined >= count_star * {rows}",
    )


def table_statistics(table, condition):
    """PostgreSQL's counters for the table meet a condition."""
    return f"SELECT {condition} FROM pg_stat_user_tables WHERE relname = '{table}'"


def index_reads(scene, index):
    return scene.pick(
        f"(SELECT idx_scan FROM pg_stat_user_indexes WHERE indexrelname = '{index}')",
        f"(SELECT count_read FROM performance_schema.table_io_waits_summary_by_index_usage WHERE index_name = '{index}')",
    )


def index_bytes(scene, index):
    return scene.pick(
        f"pg_relation_size('{index}')",
        f"(SELECT stat_value * @@innodb_page_size FROM mysql.innodb_index_stats WHERE index_name = '{index}' AND stat_name = 'size')",
    )


def index_columns(scene, index):
    """As `a,b`."""
    return scene.pick(
        f"(SELECT string_agg(attname, ',' ORDER BY attnum) FROM pg_attribute WHERE attrelid = '{index}'::regclass)",
        f"(SELECT group_concat(column_name ORDER BY seq_in_index) FROM information_schema.statistics WHERE index_name = '{index}')",
    )


def has_no_key(table):
    return (
        "SELECT count(*) = 0 FROM information_schema.table_constraints "
        f"WHERE table_name = '{table}' AND constraint_type IN ('PRIMARY KEY', 'UNIQUE')"
    )


def replica_behind(scene, seconds):
    """Asked on a replica: it receives, and has yet to apply what was committed this long ago."""
    return scene.pick(
        "SELECT 1 FROM pg_stat_wal_receiver WHERE status = 'streaming' AND flushed_lsn > pg_last_wal_replay_lsn() "
        f"AND pg_last_xact_replay_timestamp() < now() - interval '{seconds} s'",
        "SELECT 1 FROM performance_schema.replication_applier_status_by_worker WHERE service_state = 'ON' AND applying_transaction <> '' "
        f"AND applying_transaction_original_commit_timestamp < now() - INTERVAL {seconds} SECOND",
    )
