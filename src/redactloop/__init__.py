"""Hardens the function with which a project hides secrets. Importing this loads nothing else."""
