"""The six-mode vessel, whose radiation loads remember its past motion."""
