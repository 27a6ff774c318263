-- needs: counters, named_table
SELECT io.name AS `table`, s.row_estimate AS `rows`, io.rows_scanned, io.rows_by_index, io.inserts, io.updates, io.deletes,
       io.seconds AS time_seconds, timestampdiff(SECOND, s.analyzed, now()) AS analyzed_ago_seconds
FROM (SELECT %(full_name)s AS name,
             sum(CASE WHEN index_name IS NULL THEN count_fetch ELSE 0 END) AS rows_scanned,
             sum(CASE WHEN index_name IS NULL THEN 0 ELSE count_fetch END) AS rows_by_index,
             sum(count_insert) AS inserts, sum(count_update) AS updates, sum(count_delete) AS deletes,
             sum(sum_timer_wait) / 1e12 AS seconds, sum(count_fetch + count_insert + count_update + count_delete) AS touched
      FROM %(table_io)s io
      WHERE %(is_chosen)s
      GROUP BY 1
      ORDER BY touched DESC, 1
      LIMIT %(limit)s) io
LEFT JOIN (SELECT %(full_name)s AS name, sum(n_rows) AS row_estimate, min(last_update) AS analyzed
           FROM (SELECT database_name AS table_schema, substring_index(table_name, '#', 1) AS table_name, n_rows, last_update
                 FROM mysql.innodb_table_stats) partitions  -- Each is called TABLE#p#PARTITION.
           GROUP BY 1) s ON s.name = io.name
ORDER BY io.touched DESC, io.name
