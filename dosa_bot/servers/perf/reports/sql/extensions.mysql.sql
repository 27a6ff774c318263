SELECT plugin_name AS extension, plugin_version AS version, lower(plugin_type) AS kind, lower(plugin_status) AS status,
       plugin_library AS `library`
FROM information_schema.plugins
WHERE plugin_library IS NOT NULL OR plugin_type = 'STORAGE ENGINE'  -- The other built-in ones are on every server.
ORDER BY plugin_library IS NULL, plugin_name
LIMIT %(limit)s
