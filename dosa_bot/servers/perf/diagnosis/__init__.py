"""Diagnosis: one snapshot of a server, judged by pure rules."""
