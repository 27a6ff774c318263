-- needs: every_table, named_table
SELECT %(full_name)s AS `table`, index_name AS `index`,
       nullif(concat_ws(', ', CASE WHEN index_name = 'PRIMARY' THEN 'primary key' WHEN min(non_unique) = 0 THEN 'unique' END,
                        CASE WHEN max(%(is_invisible)s) THEN 'invisible' END), '') AS kind,
       concat_ws(' ', nullif(lower(min(index_type)), 'btree'),
                 concat('(', group_concat(%(key_part)s ORDER BY seq_in_index SEPARATOR ', '), ')')) AS definition
FROM information_schema.statistics
WHERE %(is_chosen)s
GROUP BY 1, index_name
ORDER BY 1, index_name <> 'PRIMARY', index_name
LIMIT %(limit)s
