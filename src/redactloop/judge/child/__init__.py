"""Standard-library scripts that run as child processes and import nothing of redactloop."""
