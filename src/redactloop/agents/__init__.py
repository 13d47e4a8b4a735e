"""Whatever proposes changes to the target."""
