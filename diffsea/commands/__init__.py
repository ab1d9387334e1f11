"""What each forward verb does, from a validated case file to the files that it writes."""
