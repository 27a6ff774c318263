-- the server's state
-- ko: 서버 상태
SELECT extract(epoch FROM now() - pg_postmaster_start_time()) AS uptime_seconds,
       pg_is_in_recovery() AS is_standby,
       -- Set for this account alone, it says nothing about the application.
       (SELECT reset_val = 'on' AND source IN ('configuration file', 'command line', 'database')
        FROM pg_settings WHERE name = 'default_transaction_read_only') AS is_read_only,
       NOT current_setting('track_activities')::bool AS is_untracked, current_database() AS database,
       (SELECT count(*) FROM pg_database WHERE datallowconn AND NOT datistemplate
          AND datname NOT IN (current_database(), 'postgres', 'rdsadmin')) AS other_databases
