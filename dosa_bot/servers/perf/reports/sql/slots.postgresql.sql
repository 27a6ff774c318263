-- Replication slots, and the WAL and dead rows that each holds back.
-- ko: 복제 슬롯과 각 슬롯이 붙잡고 있는 WAL, 데드 튜플
SELECT slot_name AS slot, concat_ws(' ', slot_type, plugin) AS kind, database,
       CASE WHEN active THEN 'yes' ELSE 'no' END AS active,
       %(wal_position)s - restart_lsn AS retained_bytes, wal_status,
       greatest(age(xmin), age(catalog_xmin)) AS xmin_age
FROM pg_replication_slots
ORDER BY wal_status IS NOT DISTINCT FROM 'lost' DESC, retained_bytes DESC NULLS LAST, slot_name
LIMIT %(limit)s
