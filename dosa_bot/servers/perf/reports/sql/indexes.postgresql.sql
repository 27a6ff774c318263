-- Indexes and their columns.
-- ko: 인덱스와 구성 컬럼
-- needs: named_table
SELECT name AS "table", index,
       nullif(concat_ws(', ', CASE WHEN indisprimary THEN 'primary key' WHEN indisunique THEN 'unique' END,
                        CASE WHEN NOT indisvalid THEN 'invalid' END), '') AS kind,
       CASE WHEN is_locked THEN
                (SELECT '(' || string_agg(coalesce(quote_ident(a.attname), '…'), ', ' ORDER BY k.place) || ') (locked: columns only)'
                 FROM unnest(indkey::int2[]) WITH ORDINALITY AS k (attnum, place)
                 LEFT JOIN pg_attribute a ON a.attrelid = indrelid AND a.attnum = k.attnum
                 WHERE k.place <= indnkeyatts)
            ELSE regexp_replace(pg_get_indexdef(indexrelid), '^(?:[^"]|"[^"]*")*? USING (?:btree (?=\()|(?!btree ))', '')
       END AS definition
FROM (SELECT c.name, c.is_locked, x.relname AS index, i.*
      FROM %(relations)s c
      JOIN pg_index i ON i.indrelid = c.oid
      JOIN pg_class x ON x.oid = i.indexrelid
      WHERE NOT c.is_unnamed_partition
      ORDER BY i.indisvalid, c.row_estimate DESC, c.nspname, c.relname, i.indisprimary DESC, x.relname
      LIMIT %(limit)s) chosen
