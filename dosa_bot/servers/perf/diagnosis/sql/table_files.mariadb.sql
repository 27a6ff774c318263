-- wasted space
-- needs: activity
SELECT name AS path
FROM information_schema.innodb_sys_tablespaces
