-- needs: every_table, named_table
SELECT %(full_name)s AS `table`, data_length + index_length AS total_bytes, data_length AS data_bytes,
       index_length AS indexes_bytes, table_rows AS `rows`
FROM information_schema.tables
WHERE %(is_chosen)s AND table_type NOT LIKE '%VIEW'
ORDER BY total_bytes DESC, 1
LIMIT %(limit)s
