"""What a fit writes and prints."""
