-- Estimated distinct values by column, with no value shown. On MySQL, for columns that lead an index.
-- ko: 컬럼별 고유값 개수 추정치 (값은 표시하지 않음). MySQL은 인덱스의 첫 컬럼만 해당합니다
-- needs: named_table, column_statistics
SELECT c.name AS "table", a.attname AS "column",
       -- A negative n_distinct is a share of the rows.
       round(CASE WHEN s.n_distinct < 0 THEN -s.n_distinct::numeric * c.row_estimate ELSE s.n_distinct::numeric END) AS "distinct",
       round(100 * s.null_frac::numeric, 1) AS null_percent,
       round(100 * s.most_common_freqs[1]::numeric, 1) AS commonest_percent,
       CASE WHEN s.null_frac IS NULL THEN 'not analyzed' END AS note
FROM (SELECT oid, name, nspname, relname, row_estimate
      FROM %(relations)s c
      WHERE relkind IN ('r', 'm', 'p') AND has_any_column_privilege(oid, 'SELECT')
        AND NOT (relrowsecurity AND row_security_active(oid))
      ORDER BY row_estimate DESC, nspname, relname
      LIMIT %(limit)s) c
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
LEFT JOIN LATERAL (SELECT n_distinct, null_frac, most_common_freqs
                   FROM pg_stats
                   WHERE schemaname = c.nspname AND tablename = c.relname AND attname = a.attname
                   ORDER BY inherited
                   LIMIT 1) s ON true
WHERE has_column_privilege(c.oid, a.attnum, 'SELECT')
ORDER BY c.row_estimate DESC, c.nspname, c.relname, a.attnum
LIMIT %(limit)s
