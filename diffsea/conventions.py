"""Constants that the whole project shares. Axes are north-east-down."""

GRAVITY = 9.81

# The modes that buoyancy restores, and those that it does not.
MODES = ("heave", "roll", "pitch")
HORIZONTAL_MODES = ("surge", "sway", "yaw")
SIX_MODES = ("surge", "sway", "heave", "roll", "pitch", "yaw")
ROTATIONS = SIX_MODES[3:]
MOTION_UNITS: dict[str, str] = dict(
    zip(SIX_MODES, ("m", "m", "m", "rad", "rad", "rad"), strict=True)
)
LOAD_UNITS: dict[str, str] = dict(zip(SIX_MODES, ("N", "N", "N", "N m", "N m", "N m"), strict=True))
