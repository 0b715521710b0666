"""What is worked out from the clusters and their log of changes. None of it changes a topic."""
