-- replication slots
-- ko: 복제 슬롯
SELECT slot_name AS name, slot_type AS type, active AS is_active, wal_status = 'lost' AS is_lost, age(xmin) AS snapshot_age,
       age(catalog_xmin) AS catalogue_age,
       CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END - restart_lsn AS held_bytes
FROM pg_replication_slots
