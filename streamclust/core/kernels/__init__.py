"""What all compiled code shares: compilation, growable tables and hash maps."""
