-- stored table statistics
-- ko: 저장된 테이블 통계
SELECT concat(database_name, '/', substring_index(replace(table_name, '#P#', '#p#'), '#p#', 1)) AS path,
       sum(n_rows) AS analyzed_rows
FROM mysql.innodb_table_stats
GROUP BY 1
ORDER BY sum(clustered_index_size) DESC
LIMIT %(most)s
