"""The four engineering jobs."""
