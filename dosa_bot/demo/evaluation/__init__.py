"""`dosa eval`: questions with known answers, put to the configured model on the demo's PostgreSQL."""
