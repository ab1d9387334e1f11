from .dispersion import wavenumber as wavenumber
from .phasor import cos_sin as cos_sin
from .smooth_seas import spreading as spreading
from .smooth_seas import two_trains as two_trains
from .track import StraightTrack as StraightTrack
from .track import passage as passage
from .track import poses_at as poses_at
from .track import usual_speed as usual_speed
