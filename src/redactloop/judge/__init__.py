"""Scores versions of the target, and decides whether one may replace another."""
