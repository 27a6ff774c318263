-- settings
-- ko: 설정
SHOW GLOBAL VARIABLES WHERE variable_name IN (
    'innodb_flush_log_at_trx_commit', 'sync_binlog', 'log_bin', 'innodb_doublewrite', 'innodb_force_recovery',
    'innodb_redo_log_capacity', 'innodb_log_file_size', 'innodb_log_files_in_group')
