-- Its performance_schema is off by default.
information_schema.global_status
