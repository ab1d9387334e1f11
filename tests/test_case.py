import numpy as np
import pytest

import diffsea
from diffsea import Case, Sea, Waves
from tests.reference import WORKBOAT


def case(*sea):
    return Case(diffsea.LocalWaveVessel(**WORKBOAT), sea, [0, 1])


def test_each_train_keeps_its_own_parameters_and_phases():
    both = case(Sea.jonswap(1, 6, seed=1), Sea.jonswap(2, mean_period=9, seed=2))
    changed = both.replace(hs_2=3, from_deg_2=90, tp_2=12, seed=2)
    assert changed.waves.hs == pytest.approx(10**0.5)
    assert changed.value("direction_2") == pytest.approx(1.5 * np.pi)
    assert changed.value("mean_period_2") == pytest.approx(0.834 * 12, rel=1e-3)
    first, second = np.split(changed.waves.phase, 2)
    assert not np.allclose(first, second) and not np.allclose(second, both.waves.phase[200:])


def test_given_components_are_scaled_and_turned_as_a_whole():
    given = case(Waves([1, 1], [1, 2], [-0.2, 0.2], 0, depth=9))
    waves = given.replace(hs=8, direction=1).waves
    np.testing.assert_allclose([waves.amplitude, waves.direction], [[2, 2], [0.8, 1.2]])
    assert waves.depth == 9
    with pytest.raises(diffsea.InputError, match="no parameter 'tp'"):
        given.replace(tp=5)
