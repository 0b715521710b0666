"""The text pipeline: each snippet becomes integers once, for all algorithms."""
