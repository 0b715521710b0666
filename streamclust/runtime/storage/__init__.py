"""Saved state and recordings. docs/storage.md describes both formats."""
