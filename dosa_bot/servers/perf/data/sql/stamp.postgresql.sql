-- Changes with any DDL, comment or grant, each of which writes a new version of a catalogue row.
WITH relation AS (
    SELECT oid, xmin FROM pg_class
    WHERE oid >= 16384 AND relkind IN ('r', 'p', 'v', 'm', 'f') AND relpersistence <> 't'
)
SELECT count(*), sum(hashint8(xmin::text::bigint))
FROM (SELECT xmin FROM relation
      UNION ALL SELECT xmin FROM pg_attribute WHERE attnum > 0 AND attrelid IN (SELECT oid FROM relation)
      UNION ALL SELECT xmin FROM pg_index WHERE indrelid IN (SELECT oid FROM relation)
      UNION ALL SELECT xmin FROM pg_constraint WHERE contype = 'f' AND conrelid IN (SELECT oid FROM relation)
      UNION ALL SELECT xmin FROM pg_description WHERE objoid >= 16384
      UNION ALL SELECT xmin FROM pg_namespace WHERE nspname !~ '^pg_'
      UNION ALL SELECT xmin FROM pg_enum
      UNION ALL SELECT xmin FROM pg_auth_members) versions
