"""Choosing and spelling the phrases that name a cluster."""
