(SELECT t.table_schema, t.table_name, t.constraint_name, c.check_clause
 FROM information_schema.table_constraints t
 JOIN information_schema.check_constraints c USING (constraint_schema, constraint_name)
 WHERE t.constraint_type = 'CHECK')
