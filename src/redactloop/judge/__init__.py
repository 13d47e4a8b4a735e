"""Scores a redactor and decides whether a change to it may stay."""
