-- A global grant may come through a role, so look for a table that nobody grants by name.
EXISTS (SELECT 1 FROM information_schema.tables WHERE table_schema = 'mysql' AND table_name = 'help_keyword')
