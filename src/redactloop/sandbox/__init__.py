"""Runs untrusted programs, kept from your files, your network and each other."""
