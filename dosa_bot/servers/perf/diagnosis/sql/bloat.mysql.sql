-- wasted space
-- ko: 낭비된 공간
-- needs: activity
SELECT s.name AS path, s.file_size AS bytes, (t.clust_index_size + t.other_index_size) * s.page_size AS needed_bytes
FROM (SELECT name, file_size, page_size FROM information_schema.innodb_tablespaces WHERE file_size >= %(bloat_bytes)s LIMIT 100000) s
JOIN information_schema.innodb_tablestats t ON t.name = s.name
WHERE t.clust_index_size > 0
