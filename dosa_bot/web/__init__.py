"""What `dosa serve` offers over HTTP."""
