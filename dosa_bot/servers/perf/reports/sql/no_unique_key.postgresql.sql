-- Tables with no primary key, and no unique key that could stand in for one. Largest first.
-- ko: 기본 키도, 이를 대신할 유니크 키도 없는 테이블 (큰 순)
-- needs: named_table
SELECT c.name AS "table", c.row_estimate AS rows,
       CASE WHEN k.indrelid IS NULL THEN 'no unique key' ELSE 'unique key allows NULL' END AS problem
FROM %(relations)s c
LEFT JOIN (SELECT i.indrelid,
                  bool_or(i.indisprimary OR NOT EXISTS (
                      SELECT FROM pg_attribute a
                      WHERE a.attrelid = i.indrelid AND NOT a.attnotnull
                        AND a.attnum = ANY ((i.indkey::int2[])[0:i.indnkeyatts - 1]))) AS identifies_rows
           FROM pg_index i
           WHERE i.indisunique AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL
           GROUP BY i.indrelid) k ON k.indrelid = c.oid
WHERE c.relkind = 'r' AND k.identifies_rows IS NOT TRUE
ORDER BY rows DESC, c.nspname, c.relname
LIMIT %(limit)s
