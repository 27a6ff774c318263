"""The one way to a write: planned, shown, approved by a named person, and sent once."""
