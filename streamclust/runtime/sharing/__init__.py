"""Input that workers read themselves: files, and Redis streams."""
