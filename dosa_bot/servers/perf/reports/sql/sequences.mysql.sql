-- needs: every_table, named_table
SELECT concat(name, '.', column_name) AS `column`, type, round(100 * reached / bound, 1) AS used_percent,
       reached AS `last_value`, bound AS `limit`
FROM (
    SELECT name, max(column_name) AS column_name, max(type) AS type, max(reached) AS reached, max(bound) AS bound
    FROM (
        SELECT %(full_name)s AS name, CONVERT(column_name USING utf8mb4) COLLATE utf8mb4_bin AS column_name,
               CAST(column_type AS CHAR(40)) AS type, NULL AS reached,
               18446744073709551615 >> (64 + (column_type NOT LIKE '%unsigned%') - CASE data_type
                   WHEN 'tinyint' THEN 8 WHEN 'smallint' THEN 16 WHEN 'mediumint' THEN 24 WHEN 'int' THEN 32 ELSE 64 END) AS bound
        FROM information_schema.columns
        WHERE %(is_chosen)s AND extra LIKE '%auto_increment%'
        UNION ALL
        SELECT %(full_name)s, NULL, NULL, greatest(CAST(auto_increment AS DECIMAL(20)) - 1, 0), NULL
        FROM information_schema.tables
        WHERE %(is_chosen)s AND table_type <> 'VIEW'
    ) facts
    GROUP BY name
    HAVING count(facts.bound) > 0 AND count(*) > 1
) counters
ORDER BY reached * 1e0 / bound DESC, name
LIMIT %(limit)s
