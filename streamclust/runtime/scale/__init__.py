"""One stream on many processes. Only `actors` imports Ray."""
