-- The schema that was named, or else the connection's. NULL stands for all the application's schemas.
coalesce(%(schema)s, CASE WHEN database() NOT IN %(system_schemas)s THEN database() END)
