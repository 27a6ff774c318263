"""Plans, and the indexes that would improve them."""
