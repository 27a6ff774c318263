-- The global privileges of mysql.user that matter most. `dosa grants` names the same columns.
nullif(concat_ws(', ', if(super_priv = 'Y', 'super', NULL), if(grant_priv = 'Y', 'grant', NULL),
                 if(create_user_priv = 'Y', 'create user', NULL), if(file_priv = 'Y', 'file', NULL),
                 if(drop_priv = 'Y', 'drop all', NULL), if(update_priv = 'Y', 'update all', NULL),
                 if(select_priv = 'Y', 'read all', NULL)), '')
