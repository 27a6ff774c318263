SELECT name AS tablespace, file_size AS size_bytes, filename AS location
FROM information_schema.innodb_sys_tablespaces
ORDER BY file_size DESC, name
LIMIT %(limit)s
