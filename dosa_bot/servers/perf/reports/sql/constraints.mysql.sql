-- needs: every_table, named_table
SELECT name AS `table`, constraint_name AS `constraint`, definition
FROM (
    SELECT %(full_name)s AS name, constraint_name, max(NOT %(is_chosen)s) AS is_inbound, 0 AS is_check,
           concat('FOREIGN KEY (', group_concat(column_name ORDER BY ordinal_position SEPARATOR ', '), ') REFERENCES ',
                  min(referenced_table_schema), '.', min(k.referenced_table_name),
                  '(', group_concat(referenced_column_name ORDER BY ordinal_position SEPARATOR ', '), ')',
                  if(min(update_rule) IN ('RESTRICT', 'NO ACTION'), '', concat(' ON UPDATE ', min(update_rule))),
                  if(min(delete_rule) IN ('RESTRICT', 'NO ACTION'), '', concat(' ON DELETE ', min(delete_rule)))) AS definition
    FROM %(foreign_keys)s k
    WHERE %(is_chosen_schema)s AND (%(table)s IS NULL OR %(table)s IN (table_name, k.referenced_table_name))
    GROUP BY 1, constraint_name
    UNION ALL
    SELECT %(full_name)s, constraint_name, 0, 1, concat('CHECK ', check_clause) FROM %(checks)s checks WHERE %(is_chosen)s
) constraints
ORDER BY is_inbound, name, is_check, constraint_name
LIMIT %(limit)s
