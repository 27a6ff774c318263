-- wasted space
-- ko: 낭비된 공간
-- needs: activity
SELECT name AS path
FROM information_schema.innodb_tablespaces_brief  -- The full view opens each file.
WHERE space_type = 'Single'
