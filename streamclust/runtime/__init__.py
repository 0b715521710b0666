"""Running an engine: its queue, pace, storage and workers."""
