-- Accounts and roles with their powers, strongest first.
-- ko: 계정과 롤의 권한 (강한 순)
SELECT r.rolname AS role,
       CASE WHEN NOT r.rolcanlogin THEN 'no' WHEN r.rolvaliduntil < now() THEN 'password expired' ELSE 'yes' END AS login,
       nullif(concat_ws(', ', CASE WHEN r.rolsuper THEN 'superuser' END, CASE WHEN r.rolcreaterole THEN 'create role' END,
                        CASE WHEN r.rolcreatedb THEN 'create database' END, CASE WHEN r.rolreplication THEN 'replication' END,
                        CASE WHEN r.rolbypassrls THEN 'bypass row security' END), '') AS powers,
       (SELECT string_agg(DISTINCT pg_get_userbyid(m.roleid), ', ') FROM pg_auth_members m WHERE m.member = r.oid) AS member_of,
       nullif(r.rolconnlimit, -1) AS connection_limit
FROM pg_roles r
WHERE r.rolname !~ '^pg_'
ORDER BY r.rolsuper DESC, r.rolcreaterole DESC, r.rolcanlogin DESC, r.rolname
LIMIT %(limit)s
