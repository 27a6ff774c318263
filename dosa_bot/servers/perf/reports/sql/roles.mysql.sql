SELECT concat(u.user, '@', u.host) AS role,
       CASE WHEN account_locked = 'Y' THEN 'no' WHEN password_expired = 'Y' THEN 'password expired' ELSE 'yes' END AS login,
       %(powers)s AS powers,
       (SELECT group_concat(from_user ORDER BY from_user SEPARATOR ', ')
        FROM mysql.role_edges WHERE to_user = u.user AND to_host = u.host) AS member_of,
       nullif(max_user_connections, 0) AS connection_limit, plugin
FROM mysql.user u
WHERE u.user NOT IN ('mysql.infoschema', 'mysql.session', 'mysql.sys')
ORDER BY super_priv = 'Y' DESC, powers IS NULL, account_locked = 'Y', role
LIMIT %(limit)s
