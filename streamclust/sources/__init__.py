"""Where snippets come from: files and services, behind one asynchronous protocol."""
