"""What a schema change would lock and cost, judged without running it."""
