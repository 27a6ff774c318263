-- Publications for logical replication, and their tables.
-- ko: 논리 복제 퍼블리케이션과 대상 테이블
SELECT p.pubname AS publication, t.tables, %(operations)s AS operations, t.note
FROM pg_publication p
LEFT JOIN (%(published_tables)s) t ON t.publication = p.oid
ORDER BY t.note IS NULL, p.pubname, t.tables
LIMIT %(limit)s
