"""Each `AbstractAlternative` in a file here is tried on every fit."""
