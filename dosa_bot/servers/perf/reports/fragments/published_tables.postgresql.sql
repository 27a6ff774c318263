-- A row for each table that a publication `p` names, and one for FOR ALL TABLES.
-- pg_publication_tables would lock them.
SELECT p.oid AS publication, 'all tables' AS tables, NULL AS note FROM pg_publication p WHERE p.puballtables
UNION ALL
SELECT p.oid, c.oid::regclass::text,
       CASE WHEN (p.pubupdate OR p.pubdelete) AND c.relkind = 'r' AND c.relreplident <> 'f' AND NOT EXISTS (
                SELECT FROM pg_index i
                WHERE i.indrelid = c.oid AND (i.indisreplident OR i.indisprimary AND c.relreplident = 'd'))
            THEN 'no replica identity: UPDATE and DELETE fail' END
FROM pg_publication p
JOIN pg_publication_rel r ON r.prpubid = p.oid
JOIN pg_class c ON c.oid = r.prrelid
