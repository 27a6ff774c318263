"""Each rule is a pure function from a snapshot to the causes that it shows."""
