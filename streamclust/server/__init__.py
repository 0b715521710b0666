"""The HTTP API and its dashboard. Importing this package loads no network library."""
