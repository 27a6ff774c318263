SELECT n.nspname, c.relname, k.conname, a.attname, tn.nspname, t.relname, ta.attname
FROM pg_constraint k
JOIN pg_class c ON c.oid = k.conrelid
JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_class t ON t.oid = k.confrelid
JOIN pg_namespace tn ON tn.oid = t.relnamespace
CROSS JOIN unnest(k.conkey, k.confkey) WITH ORDINALITY part (own, target, place)
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = part.own
JOIN pg_attribute ta ON ta.attrelid = t.oid AND ta.attnum = part.target
WHERE k.contype = 'f' AND k.conparentid = 0
ORDER BY part.place
