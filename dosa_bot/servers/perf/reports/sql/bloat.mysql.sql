-- needs: every_table, named_table
SELECT %(full_name)s AS `table`, data_length + index_length + data_free AS size_bytes, data_free AS free_bytes,
       round(100 * data_free / nullif(data_length + index_length + data_free, 0)) AS free_percent,
       -- Half-empty pages are not counted as free. They show as rows that take more room than they should.
       data_length DIV nullif(table_rows, 0) AS per_row_bytes
FROM information_schema.tables
WHERE %(is_chosen)s AND table_type NOT LIKE '%VIEW'
ORDER BY free_bytes DESC, size_bytes DESC, 1
LIMIT %(limit)s
