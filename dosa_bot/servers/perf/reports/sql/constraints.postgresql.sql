-- Foreign keys and checks. For one table, also the foreign keys that point to it.
-- ko: 외래 키와 CHECK 제약. 테이블을 지정하면 그 테이블을 참조하는 외래 키도 포함합니다
-- needs: named_table
WITH chosen AS (SELECT oid, is_locked FROM %(relations)s c WHERE NOT is_unnamed_partition)
SELECT conrelid::regclass AS "table", conname AS "constraint",
       CASE WHEN is_locked AND contype <> 'f' THEN '(locked)' ELSE pg_get_constraintdef(oid, true) END AS definition
FROM (SELECT k.oid, k.conrelid, k.conname, k.contype, own.is_locked
      FROM pg_constraint k
      LEFT JOIN chosen own ON own.oid = k.conrelid
      WHERE k.contype IN ('f', 'c', 'x')
        AND (own.oid IS NOT NULL OR k.confrelid IN (SELECT oid FROM chosen))
        AND (k.conparentid = 0 OR own.oid IS NOT NULL AND k.conparentid NOT IN (
                SELECT oid FROM pg_constraint WHERE conrelid = k.conrelid))  -- Not a copy for a referenced partition
      ORDER BY own.oid IS NULL, k.conrelid::regclass::text, k.contype DESC, k.conname
      LIMIT %(limit)s) constraints
