"""DB Dosa: a Slack assistant for the people who run PostgreSQL and MySQL."""
