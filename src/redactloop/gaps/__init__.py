"""The first human stage: finding gaps, and deciding which become cases."""
