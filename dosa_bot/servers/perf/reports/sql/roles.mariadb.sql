SELECT concat_ws('@', u.user, nullif(u.host, '')) AS role,
       -- Whether it is locked stands only beside its password hash.
       CASE WHEN is_role = 'Y' THEN 'no' WHEN password_expired = 'Y' THEN 'password expired' ELSE 'unless locked' END AS login,
       %(powers)s AS powers,
       (SELECT group_concat(m.role ORDER BY m.role SEPARATOR ', ')
        FROM mysql.roles_mapping m WHERE m.user = u.user AND m.host = u.host) AS member_of,
       nullif(max_user_connections, 0) AS connection_limit, plugin
FROM mysql.user u
WHERE u.user <> 'mariadb.sys'
ORDER BY super_priv = 'Y' DESC, powers IS NULL, is_role = 'Y', 1
LIMIT %(limit)s
