-- each account's connection limit
-- ko: 계정별 커넥션 한도
SELECT 'user' AS scope, user AS name, sum(max_user_connections) AS allowed
FROM mysql.user
GROUP BY user
HAVING min(max_user_connections) > 0
