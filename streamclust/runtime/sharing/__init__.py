"""Input files that workers read themselves."""
