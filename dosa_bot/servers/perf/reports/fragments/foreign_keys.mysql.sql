-- A row for each column of each foreign key.
(SELECT k.table_schema, table_name, constraint_name, k.ordinal_position, k.column_name, k.referenced_table_schema,
        k.referenced_table_name, k.referenced_column_name, r.update_rule, r.delete_rule
 FROM information_schema.key_column_usage k
 JOIN information_schema.referential_constraints r USING (constraint_schema, table_name, constraint_name)
 WHERE k.referenced_table_name IS NOT NULL)
