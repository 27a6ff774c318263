"""The team's notes on each server: a folder of documents, kept in git."""
