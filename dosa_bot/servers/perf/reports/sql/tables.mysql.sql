-- needs: every_table, named_table
SELECT %(full_name)s AS `table`,
       CASE WHEN table_type LIKE '%VIEW' THEN 'view' WHEN table_type = 'SEQUENCE' THEN 'sequence'
            ELSE concat_ws(', ', 'table', nullif(engine, 'InnoDB'), CASE WHEN create_options LIKE '%partitioned%' THEN 'partitioned' END)
       END AS kind,
       table_rows AS `rows`, nullif(nullif(table_comment, ''), 'VIEW') AS comment
FROM information_schema.tables
WHERE %(is_chosen)s
ORDER BY table_rows DESC, 1
LIMIT %(limit)s
