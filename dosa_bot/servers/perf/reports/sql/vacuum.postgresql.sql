-- Dead rows, last vacuum and transaction ID age by table, neediest first.
-- ko: 테이블별 데드 튜플, 마지막 VACUUM, 트랜잭션 ID 나이 (급한 순)
-- needs: named_table, counters, primary
WITH tables AS (
    SELECT c.name, c.relname, pg_stat_get_dead_tuples(c.oid) AS dead, pg_stat_get_live_tuples(c.oid) AS live,
           greatest(pg_stat_get_last_vacuum_time(c.oid), pg_stat_get_last_autovacuum_time(c.oid)) AS vacuumed,
           greatest(age(c.relfrozenxid), age(toast.relfrozenxid)) AS xid_age,
           current_setting('autovacuum')::bool AND coalesce(own.enabled::bool, true) AS is_automatic,
           least(own.freeze_age::int, current_setting('autovacuum_freeze_max_age')::int) AS freeze_age,
           least(coalesce(own.threshold, current_setting('autovacuum_vacuum_threshold'))::float8
                 + coalesce(own.factor, current_setting('autovacuum_vacuum_scale_factor'))::float8 * greatest(c.reltuples, 0),
                 nullif(coalesce(own.most, current_setting('autovacuum_vacuum_max_threshold', true)), '-1')::float8) AS threshold
    FROM %(relations)s c
    LEFT JOIN pg_class toast ON toast.oid = c.reltoastrelid,
    LATERAL (SELECT min(option_value) FILTER (WHERE option_name = 'autovacuum_enabled') AS enabled,
                    min(option_value) FILTER (WHERE option_name = 'autovacuum_freeze_max_age') AS freeze_age,
                    min(option_value) FILTER (WHERE option_name = 'autovacuum_vacuum_threshold') AS threshold,
                    min(option_value) FILTER (WHERE option_name = 'autovacuum_vacuum_max_threshold') AS most,
                    min(option_value) FILTER (WHERE option_name = 'autovacuum_vacuum_scale_factor') AS factor
             FROM pg_options_to_table(c.reloptions)) own
    WHERE c.relkind IN ('r', 'm')
)
SELECT name AS "table", dead AS dead_rows, round(100.0 * dead / nullif(live + dead, 0)) AS dead_percent,
       extract(epoch FROM now() - vacuumed) AS vacuumed_ago_seconds, xid_age,
       CASE WHEN xid_age > freeze_age THEN 'due, against wraparound' WHEN NOT is_automatic THEN 'off'
            WHEN dead > threshold THEN 'due' ELSE 'at ' || round(threshold) || ' dead' END AS autovacuum
FROM tables
ORDER BY CASE WHEN xid_age > freeze_age THEN xid_age ELSE 0 END DESC, dead DESC, xid_age DESC, relname
LIMIT %(limit)s
