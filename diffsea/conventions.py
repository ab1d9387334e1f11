"""Constants that the whole project shares. Axes are north-east-down."""

GRAVITY = 9.81

MODES = ("heave", "roll", "pitch")
MOTION_UNITS = {"heave": "m", "roll": "rad", "pitch": "rad"}
LOAD_UNITS = {"heave": "N", "roll": "N m", "pitch": "N m"}
