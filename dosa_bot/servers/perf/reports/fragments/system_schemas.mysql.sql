('information_schema', 'mysql', 'performance_schema', 'sys')
