"""DB Perf: reports, guarded SQL and diagnosis on PostgreSQL and MySQL."""
