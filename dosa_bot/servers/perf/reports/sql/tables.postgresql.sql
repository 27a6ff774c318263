-- Tables and views with their estimated rows and comments, largest first.
-- ko: 테이블과 뷰의 예상 행 수와 코멘트 (큰 순)
-- needs: named_table
WITH RECURSIVE chosen AS (
    SELECT oid, name, nspname, relname, relkind, row_estimate, is_unnamed_partition
    FROM %(relations)s c
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f')
), family AS (
    SELECT oid AS root, oid FROM chosen WHERE relkind = 'p' AND NOT is_unnamed_partition
    UNION ALL
    SELECT f.root, h.inhrelid FROM family f JOIN pg_inherits h ON h.inhparent = f.oid
), partitioned AS (
    SELECT f.root, count(*) AS partitions, sum(c.row_estimate) AS row_estimate
    FROM family f
    JOIN chosen c ON c.oid = f.oid AND c.relkind <> 'p'
    GROUP BY f.root
)
SELECT c.name AS "table",
       CASE c.relkind WHEN 'r' THEN 'table' WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view'
                      WHEN 'f' THEN 'foreign table' ELSE 'table, partitions: ' || coalesce(p.partitions, 0) END AS kind,
       CASE WHEN c.relkind <> 'v' THEN coalesce(p.row_estimate, c.row_estimate) END AS rows,
       obj_description(c.oid, 'pg_class') AS comment
FROM chosen c
LEFT JOIN partitioned p ON p.root = c.oid
WHERE NOT c.is_unnamed_partition
  AND (%(table)s IS NOT NULL OR c.oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e'))  -- An extension's
ORDER BY rows DESC NULLS LAST, c.nspname, c.relname
LIMIT %(limit)s
