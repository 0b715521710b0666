"""Measures of how a run went."""
