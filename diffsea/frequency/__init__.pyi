from .encounter import Grid as Grid
from .encounter import for_known_sea as for_known_sea
from .encounter import for_unknown_sea as for_unknown_sea
from .load_spectra import LoadSpectra as LoadSpectra
from .loop import force_loop as force_loop
from .loop import keyed_forces_but as keyed_forces_but
from .oscillators import Oscillators as Oscillators
from .oscillators import check_oscillators as check_oscillators
