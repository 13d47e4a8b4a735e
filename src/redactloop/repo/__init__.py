"""Git, the worktree of a run, and what a run stores."""
