-- Installed extensions, outdated ones first. On MySQL, plugins.
-- ko: 설치된 확장 (업데이트할 수 있는 것 먼저). MySQL은 플러그인
SELECT e.extname AS extension, e.extversion AS version, nullif(a.default_version, e.extversion) AS can_update_to,
       e.extnamespace::regnamespace AS schema
FROM pg_extension e
LEFT JOIN pg_available_extensions a ON a.name = e.extname
ORDER BY a.default_version IS NOT DISTINCT FROM e.extversion, e.extname
LIMIT %(limit)s
