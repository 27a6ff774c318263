-- connection limits
-- ko: 커넥션 한도
SELECT 'server' AS scope, '' AS name,
       current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int
       - coalesce(current_setting('reserved_connections', true)::int, 0) AS allowed
UNION ALL
SELECT 'user', rolname, rolconnlimit FROM pg_roles WHERE rolconnlimit > 0 AND NOT rolsuper
UNION ALL
SELECT 'database', datname, datconnlimit FROM pg_database WHERE datconnlimit > 0
