(SELECT constraint_schema AS table_schema, table_name, constraint_name, check_clause FROM information_schema.check_constraints)
