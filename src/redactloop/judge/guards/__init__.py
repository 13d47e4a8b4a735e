"""Each guard takes a change and returns why it may not stay, or None."""
