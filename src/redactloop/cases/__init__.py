"""Case files: their format, and the values drawn into them."""
