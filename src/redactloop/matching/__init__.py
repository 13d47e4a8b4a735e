"""Tells whether an output leaks a secret or loses harmless text."""
