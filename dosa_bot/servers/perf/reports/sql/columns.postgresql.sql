-- Columns with their types, nullability, defaults and comments.
-- ko: 컬럼의 타입, NULL 허용 여부, 기본값, 코멘트
-- needs: named_table
SELECT c.name AS "table", a.attname AS "column",
       format_type(a.atttypid, a.atttypmod) || coalesce(
           (SELECT ' enum(' || string_agg(quote_literal(enumlabel), ',' ORDER BY enumsortorder) || ')'
            FROM pg_enum WHERE enumtypid = a.atttypid), '') AS type,
       CASE WHEN a.attnotnull THEN 'no' ELSE 'yes' END AS nullable,
       CASE WHEN a.attidentity = 'a' THEN 'identity, always' WHEN a.attidentity = 'd' THEN 'identity'
            -- A default names no column, so it prints without the table and without its lock.
            WHEN a.attgenerated = '' THEN pg_get_expr(d.adbin, 0)
            WHEN c.is_locked THEN 'generated (locked)'
            ELSE 'generated as ' || pg_get_expr(d.adbin, c.oid) END AS "default",
       col_description(c.oid, a.attnum) AS comment
FROM (SELECT oid, name, nspname, relname, row_estimate, is_locked
      FROM %(relations)s c
      WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT is_unnamed_partition
        AND (%(table)s IS NOT NULL OR oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e'))  -- An extension's
      ORDER BY row_estimate DESC, nspname, relname
      LIMIT %(limit)s) c
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
LEFT JOIN pg_attrdef d ON d.adrelid = c.oid AND d.adnum = a.attnum
ORDER BY c.row_estimate DESC, c.nspname, c.relname, a.attnum
LIMIT %(limit)s
