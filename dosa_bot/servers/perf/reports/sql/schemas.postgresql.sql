-- Schemas, with how many tables and views each holds.
-- ko: 스키마별 테이블과 뷰의 개수
SELECT n.nspname AS schema,
       count(*) FILTER (WHERE c.relkind IN ('r', 'p', 'f') AND NOT c.relispartition) AS tables,
       count(*) FILTER (WHERE c.relkind IN ('v', 'm')) AS views,
       pg_get_userbyid(n.nspowner) AS owner, obj_description(n.oid, 'pg_namespace') AS comment
FROM pg_namespace n
LEFT JOIN pg_class c ON c.relnamespace = n.oid
WHERE n.nspname !~ '^(pg_|information_schema$)'
GROUP BY n.oid
ORDER BY tables DESC, n.nspname
LIMIT %(limit)s
