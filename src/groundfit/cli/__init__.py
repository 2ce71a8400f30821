"""The command line: builds a request and shows its result."""
