"""The orchestrator, its caps, and the start and resumption of runs."""
