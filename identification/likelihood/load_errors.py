"""How far a model's wave loads may be off, where they are not trusted as a hull's errors."""

from diffsea.base import HORIZONTAL_MODES

# The standard deviations of the logarithm of a load's size: its level, and its course by frequency.
GAINS = {"heave": (0.1, 0.15), "roll": (0.5, 0.5), "pitch": (0.2, 0.25)}
GAINS |= dict.fromkeys(HORIZONTAL_MODES, (0.2, 0.25))
# And of its phase in rad. Near the roll resonance, the three-mode vessel's is about 0.3 from a
# panel method's, over a barge, Series 60 and a tanker.
PHASE, THREE_MODE_PHASE = 0.15, 0.3
# A skeg, a rudder and a propeller change these loads most, and KG needs neither.
NEVER_TRUSTED = ("surge", "yaw")
