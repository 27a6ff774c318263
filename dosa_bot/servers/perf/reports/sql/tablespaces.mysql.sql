SELECT name AS tablespace, file_size AS size_bytes, lower(space_type) AS kind
FROM information_schema.innodb_tablespaces
ORDER BY file_size DESC, name
LIMIT %(limit)s
