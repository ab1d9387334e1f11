"""A database that breaks the physics is named as such, and a sound one is left in peace."""

import warnings
from dataclasses import replace

import numpy as np
import pytest

import diffsea
from diffsea import CumminsVessel, InputError, Track, Waves
from diffsea.hydro.contradictions import contradictions
from diffsea.vessels.cummins.tables import faults_of
from identification import fit
from tests import hulls, spoiled

SEA = Waves.jonswap(3, 12, np.pi / 2, 0)
SLIPS = {
    "conjugated": lambda x: {"excitation": x.excitation.conj()},
    "Reverse": lambda x: {"excitation": -x.excitation},
    "kN": lambda x: {"excitation": x.excitation / 1000},
    "Haskind": lambda x: {"radiation_damping": (x.radiation_damping.T / x.encounter_omega).T},
    "CG": lambda x: {
        "restoring": x.restoring * np.where(np.arange(6) == 3, 1.3, 1),
        "method": "WAMIT",
    },
}


def warned(vessel, waves=SEA):
    with warnings.catch_warnings(record=True, action="always") as caught:
        vessel.check_sea(waves)
        vessel.check_voyage(waves, Track.straight(), False)
    return " ".join(str(x.message) for x in caught)


@pytest.mark.parametrize("cause", SLIPS)
def test_each_slip_is_named_on_the_tanker_and_on_a_barge(shared_data, cause):
    for data in (hulls.tanker(), hulls.barge(0.8).database):
        assert not contradictions(data)
        assert cause in contradictions(replace(data, **SLIPS[cause](data)))[0]


def test_a_hull_at_speed_has_its_long_wave_limit_too():
    data = hulls.wigley_at_speed()
    assert not contradictions(data)
    assert "kN" in contradictions(replace(data, **SLIPS["kN"](data)))[0]


def test_an_added_mass_that_does_not_suit_the_damping_is_warned_of():
    data = hulls.barge(0.8).database
    assert "added mass" not in " ".join(faults_of(data))
    assert "added mass" in " ".join(faults_of(replace(data, added_mass=3 * data.added_mass)))


def test_a_negative_total_inertia_is_refused():
    data = hulls.barge(0.8).database
    with pytest.raises(InputError, match=r"total inertia in \w+ is negative"):
        CumminsVessel(replace(data, added_mass=-data.added_mass))


def test_the_tankers_spikes_are_named_only_in_waves_that_reach_them(shared_data):
    vessel = CumminsVessel(hulls.tanker())
    assert not warned(vessel)
    assert "spike" in warned(vessel, Waves(0.1, 4.0, 0.0, 0.0))


def test_a_hull_with_no_viscous_roll_damping_is_warned_of_in_beam_seas_only():
    bare, beam = hulls.barge(0.8).replace(roll_damping_ratio=0), Waves.jonswap(1, 7, np.pi / 2, 0)
    assert "viscous" in warned(bare, beam)
    assert "viscous" not in warned(bare, Waves.jonswap(1, 7, np.pi, 0))
    assert "viscous" not in warned(bare.replace(roll_quadratic_damping=1e5), beam)


@pytest.mark.slow
def test_a_fit_on_a_contradictory_database_gives_no_number():
    data = hulls.barge(0.8).database
    vessel = diffsea.CumminsVessel(replace(data, **SLIPS["kN"](data)), roll_damping_ratio=0.03)
    result = fit(vessel, spoiled.decay(np.random.default_rng(0)).record(), free=["gmt"])
    assert result.parameters["gmt"].withheld == result.warnings[0].code == "contradictory_database"
