"""The window, its words and its clusters. Nothing here does I/O, but to load compiled code and models."""
