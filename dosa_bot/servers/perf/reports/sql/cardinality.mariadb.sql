-- needs: named_table
SELECT name AS `table`, column_name AS `column`, estimate AS `distinct`
FROM (SELECT %(full_name)s AS name, column_name, max(stat_value) AS estimate
      -- MariaDB's information_schema shows up to twice InnoDB's own count.
      FROM (SELECT database_name AS table_schema, substring_index(table_name, '#', 1) AS table_name,
                   stat_description AS column_name, stat_value
            FROM mysql.innodb_index_stats
            WHERE stat_name = 'n_diff_pfx01' AND index_name <> 'GEN_CLUST_INDEX') first_columns
      WHERE %(is_chosen)s
      GROUP BY 1, column_name) indexed
ORDER BY max(estimate) OVER (PARTITION BY name) DESC, name, estimate DESC
LIMIT %(limit)s
