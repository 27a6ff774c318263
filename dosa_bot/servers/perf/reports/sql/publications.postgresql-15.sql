SELECT p.pubname AS publication, t.tables, %(operations)s AS operations, t.note
FROM pg_publication p
LEFT JOIN (%(published_tables)s
           UNION ALL
           SELECT pnpubid, pnnspid::regnamespace || '.*', NULL FROM pg_publication_namespace) t ON t.publication = p.oid
ORDER BY t.note IS NULL, p.pubname, t.tables
LIMIT %(limit)s
