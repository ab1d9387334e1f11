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
# What may be read of a mode: its motion, and that differentiated once and twice.
ENDINGS = ("", "_rate", "_acceleration")
QUANTITIES = {
    mode + ending: (mode, order) for mode in SIX_MODES for order, ending in enumerate(ENDINGS)
}
LOAD_UNITS: dict[str, str] = dict(zip(SIX_MODES, ("N", "N", "N", "N m", "N m", "N m"), strict=True))
