-- For each table, a list of [index, is primary, is unique, place, column]. An expression has no column.
SELECT table_schema, table_name,
       json_arrayagg(json_array(index_name, index_name = 'PRIMARY', non_unique = 0, seq_in_index, column_name))
FROM information_schema.statistics
WHERE %(is_chosen)s
GROUP BY table_schema, table_name
