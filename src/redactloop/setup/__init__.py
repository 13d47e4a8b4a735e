"""Makes repos that are ready for the loop."""
