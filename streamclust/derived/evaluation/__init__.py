"""Time algorithms and score their clusters, on snippets that are already in memory."""
