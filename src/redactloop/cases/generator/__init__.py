"""Composes cases from the names, values, carriers and wrappers in data/. See docs/cases.md."""
