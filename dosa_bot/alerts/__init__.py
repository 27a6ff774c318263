"""Reads alerts, finds their servers, and groups them into episodes."""
