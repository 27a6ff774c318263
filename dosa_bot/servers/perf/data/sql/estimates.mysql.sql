SELECT table_schema, table_name, table_rows
FROM information_schema.tables
WHERE table_schema IN %(schemas)s AND table_name IN %(names)s
