-- How often each index is used on this server, unused ones first. Readers count their own use.
-- ko: 이 서버에서의 인덱스별 사용 횟수 (안 쓰는 것 먼저). 리더에서의 사용은 따로 집계됩니다
-- needs: named_table, counters
WITH used AS (
    SELECT c.name, c.is_locked, x.oid, x.relpages, pg_stat_get_numscans(x.oid) AS scans,
           CASE WHEN NOT i.indisvalid THEN 'invalid' WHEN i.indisprimary THEN 'primary key'
                WHEN i.indisunique THEN 'unique' WHEN i.indisexclusion THEN 'exclusion'
                WHEN (c.oid, i.indkey[0]) IN (SELECT conrelid, unnest(conkey) FROM pg_constraint WHERE contype = 'f')
                THEN 'foreign key' END AS kind
    FROM %(relations)s c
    JOIN pg_index i ON i.indrelid = c.oid
    JOIN pg_class x ON x.oid = i.indexrelid AND x.relkind = 'i'
)
SELECT name AS "table", (SELECT relname FROM pg_class WHERE oid = used.oid) AS index, scans,
       CASE WHEN is_locked THEN relpages * current_setting('block_size')::bigint ELSE pg_relation_size(oid) END AS size_bytes,
       kind,
       -- At least this long: the counters outlive a clean restart, and a crash leaves no mark of their reset.
       (SELECT extract(epoch FROM now() - coalesce(stats_reset, pg_postmaster_start_time()))
        FROM pg_stat_database WHERE datname = current_database()) AS counted_for_seconds
FROM used
ORDER BY kind IS NOT DISTINCT FROM 'invalid' DESC, scans = 0 AND kind IS NULL DESC, relpages DESC, oid
LIMIT %(limit)s
