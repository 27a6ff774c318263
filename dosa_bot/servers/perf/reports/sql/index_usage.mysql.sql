-- needs: every_table, counters, named_table
WITH keyed AS (  -- Groupings stand in for joins, since these catalogues have no indexes to join by.
    SELECT *, max(index_name IS NULL) OVER (PARTITION BY name, column_name) AS is_foreign
    FROM (SELECT %(full_name)s AS name, CONVERT(index_name USING utf8mb4) COLLATE utf8mb4_bin AS index_name,
                 CAST(column_name AS BINARY) AS column_name, non_unique
          FROM information_schema.statistics
          WHERE %(is_chosen)s AND seq_in_index = 1 AND index_type <> 'FULLTEXT'  -- Whose use is not counted
          UNION ALL
          SELECT %(full_name)s, NULL, CAST(column_name AS BINARY), NULL
          FROM %(foreign_keys)s k
          WHERE %(is_chosen)s AND ordinal_position = 1) first_columns
), used AS (
    SELECT name, index_name, sum(pages) AS pages, sum(fetched) AS fetched,
           CASE WHEN index_name = 'PRIMARY' THEN 'primary key' WHEN min(non_unique) = 0 THEN 'unique'
                WHEN max(is_foreign) THEN 'foreign key' END AS kind
    FROM (SELECT name, index_name, non_unique, is_foreign, 0 AS fetched, NULL AS pages FROM keyed
          UNION ALL
          SELECT %(full_name)s, index_name, NULL, 0, count_fetch, NULL FROM %(table_io)s io WHERE %(is_chosen)s AND count_fetch > 0
          UNION ALL
          SELECT %(full_name)s, index_name, NULL, 0, 0, stat_value
          FROM (SELECT database_name AS table_schema, substring_index(table_name, '#', 1) AS table_name, index_name, stat_value
                FROM mysql.innodb_index_stats WHERE stat_name = 'size') partitions  -- Each is called TABLE#p#PARTITION.
          WHERE %(is_chosen)s) facts
    GROUP BY name, index_name
    HAVING count(non_unique) > 0
)
SELECT name AS `table`, index_name AS `index`, fetched AS rows_read, pages * @@innodb_page_size AS size_bytes, kind,
       (SELECT variable_value FROM %(global_status)s WHERE variable_name = 'Uptime') AS counted_for_seconds
FROM used
WHERE @@performance_schema AND EXISTS (  -- Or every index would look unused
    SELECT 1 FROM performance_schema.setup_instruments WHERE name = 'wait/io/table/sql/handler' AND enabled = 'YES')
ORDER BY fetched = 0 AND kind IS NULL DESC, pages DESC, name, index_name
LIMIT %(limit)s
