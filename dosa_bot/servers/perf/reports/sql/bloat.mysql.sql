-- needs: every_table, named_table
SELECT name AS `table`, size AS size_bytes, data_free AS free_bytes, round(100 * data_free / nullif(size, 0)) AS free_percent,
       -- Half-empty pages are not counted as free. They show as rows that take more room than they should.
       data_length DIV nullif(table_rows, 0) AS per_row_bytes
FROM (SELECT %(full_name)s AS name, data_length, data_free, table_rows,
             data_length + index_length + if(engine = 'InnoDB', data_free, 0) AS size  -- Others count it as data.
      FROM information_schema.tables
      WHERE %(is_chosen)s AND table_type NOT LIKE '%VIEW') tables
ORDER BY free_bytes DESC, size_bytes DESC, name
LIMIT %(limit)s
