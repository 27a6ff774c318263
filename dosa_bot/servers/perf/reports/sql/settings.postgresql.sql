-- Settings, changed ones first. Those that may hold a secret are hidden.
-- ko: 설정값 (기본값에서 바뀐 것 먼저). 비밀이 들어갈 수 있는 값은 가립니다
-- needs: all_settings
SELECT name,
       CASE WHEN name ~* %(secret_setting)s AND setting NOT IN ('', '(disabled)') THEN %(hidden)s
            WHEN NOT is_ours THEN current_setting(name)
            WHEN reset_val = '0' THEN reset_val ELSE concat(reset_val, unit) END AS value,
       concat_ws(', ', CASE WHEN NOT is_changed THEN 'default' WHEN is_ours THEN 'changed' ELSE source END,
                 CASE WHEN pending_restart THEN 'new value awaits a restart' END) AS source
FROM pg_settings,
     -- Dosa sets a few for its own transaction. reset_val is what they are otherwise.
     LATERAL (SELECT source = 'session' AS is_ours,
                     source NOT IN ('default', 'override') AND reset_val IS DISTINCT FROM boot_val AS is_changed) s
WHERE source <> 'client' AND name !~ '^(transaction_(isolation|read_only|deferrable)|application_name|client_encoding)$'
ORDER BY pending_restart DESC, is_changed DESC, lower(name)
LIMIT %(limit)s
