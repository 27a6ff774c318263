-- needs: every_table, named_table
SELECT name AS `table`, max(row_estimate) AS `rows`,
       CASE WHEN count(allows_null) = 0 THEN 'no unique key' ELSE 'unique key allows NULL' END AS problem
FROM (
    SELECT %(full_name)s AS name, 1 AS is_table, table_rows AS row_estimate, NULL AS allows_null
    FROM information_schema.tables
    WHERE %(is_chosen)s AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')
    UNION ALL
    SELECT %(full_name)s, 0, NULL, max(nullable = 'YES')
    FROM information_schema.statistics
    WHERE %(is_chosen)s AND non_unique = 0
    GROUP BY 1, index_name
    HAVING count(column_name) = count(*)  -- Not on an expression
) facts
GROUP BY name
HAVING max(is_table) AND coalesce(min(allows_null), 1)
ORDER BY 2 DESC, name
LIMIT %(limit)s
