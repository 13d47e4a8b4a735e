"""The second human stage: the gate, the verdict on a branch, and its pull request."""
