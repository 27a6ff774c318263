"""What Dosa keeps in Redis."""
