-- Space on disk by table, with its indexes. Largest first.
-- ko: 테이블별 디스크 사용량과 인덱스 크기 (큰 순)
-- needs: named_table
WITH estimated AS (
    SELECT c.oid, c.name, c.row_estimate, c.is_locked,
           (c.relpages::bigint + coalesce(toast.relpages, 0)) * current_setting('block_size')::bigint AS data,
           coalesce(i.pages, 0) * current_setting('block_size')::bigint AS indexes,
           -- relpages dates from the last vacuum or analyze, so allow for what was written since.
           100 * pg_stat_get_mod_since_analyze(c.oid) + 2000 * pg_stat_get_ins_since_vacuum(c.reltoastrelid) AS growth
    FROM %(relations)s c
    LEFT JOIN pg_class toast ON toast.oid = c.reltoastrelid
    LEFT JOIN (SELECT indrelid, sum(relpages) AS pages
               FROM pg_index JOIN pg_class ON oid = indexrelid
               GROUP BY indrelid) i ON i.indrelid = c.oid
    WHERE c.relkind IN ('r', 'm')
), measured AS MATERIALIZED (
    SELECT name, row_estimate, is_locked,
           CASE WHEN is_locked THEN data ELSE pg_table_size(oid) END AS data,
           CASE WHEN is_locked THEN indexes ELSE pg_indexes_size(oid) END AS indexes
    -- Measuring opens every file, so only the likely ones are measured.
    FROM (SELECT * FROM estimated ORDER BY data + indexes + growth DESC LIMIT %(limit)s + 800) largest
)
SELECT name AS "table", data + indexes AS total_bytes, data AS data_bytes, indexes AS indexes_bytes,
       row_estimate AS rows, CASE WHEN is_locked THEN 'locked: sizes as of the last analyze' END AS note
FROM measured
ORDER BY total_bytes DESC NULLS LAST, name::text
LIMIT %(limit)s
