"""Cluster search results and short texts while they arrive."""
