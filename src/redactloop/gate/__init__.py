"""The hidden gate: making it, finding it, scoring on it, and revealing cases."""
