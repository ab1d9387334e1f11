import numpy as np
import pytest
import tomli_w

import diffsea
from tests import reference
from tests.reference import WORKBOAT


def load(folder, **tables):
    (folder / "case.toml").write_text(tomli_w.dumps({"vessel": WORKBOAT} | tables))
    return diffsea.load_case(folder / "case.toml")


def test_a_case_in_degrees_moves_like_the_plain_version(tmp_path):
    (tmp_path / "swell.csv").write_text("amplitude,omega,towards_deg,phase_deg\n0.4,0.7,80,30\n")
    waves = [
        {"kind": "components", "file": "swell.csv"},
        {"kind": "Regular", "height": 1, "period": 6, "from_deg": 20},
    ]
    case = load(
        tmp_path,
        waves=waves,
        water={"depth": 20},
        track={"heading_deg": 40, "speed": 2},
        time={"end": 30, "step": 0.25},
        initial={"roll_deg": 5},
    )
    sea = diffsea.Waves([0.4, 0.5], [0.7, np.pi / 3], np.radians([80, 200]), [np.pi / 6, 0], 20)
    path = reference.straight(heading=np.radians(40), speed=2)
    start = [0, np.radians(5), *[0] * 7]
    truth = reference.solve(WORKBOAT, sea, np.arange(121) / 4, path, start)[:, :3]
    assert reference.relative_error(case.simulate().motion, truth).max() < 1e-4


def test_a_spectrum_per_hertz_keeps_its_height(tmp_path):
    (tmp_path / "s.csv").write_text("frequency [Hz],density [m2/Hz]\n0.1,0\n0.15,5\n0.2,0\n")
    case = load(tmp_path, waves=[{"kind": "spectrum", "file": "s.csv", "towards_deg": 0}])
    assert float(case.waves.hs) == pytest.approx(4 * 0.25**0.5)
    assert 0.2 * np.pi < case.waves.omega.min() < case.waves.omega.max() < 0.4 * np.pi


def test_keys_may_be_in_any_letter_case(tmp_path):
    case = load(tmp_path, vessel={name.upper(): value for name, value in WORKBOAT.items()})
    assert case.vessel.gmt == 0.8


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({"vessel": WORKBOAT | {"gtm": 1}}, "unknown key 'gtm'. Did you mean"),
        ({"vessel": WORKBOAT | {"roll_period": 5}}, "both gmt and roll_period"),
        ({"vessel": WORKBOAT | {"mass": -1}}, "mass is -1"),
        ({"vessel": WORKBOAT | {"gmt": -0.1}}, "unstable"),
        ({"vessel": WORKBOAT | {"lcf": 9}}, "unstable"),
        ({"vessel": WORKBOAT | {"gmt": "0,8"}}, "without quotes"),
        ({"waves": {"kind": "regular"}}, "two pairs of brackets"),
        ({"waves": [{"kind": "jonswap", "hs": 1, "tp": 7}]}, "waves 1: give exactly one"),
        ({"time": {"end": 1e9, "step": 0.1}}, "limit of 5,000,000"),
        ({"track": {"file": "none.csv"}}, "none.csv: there is no such file"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(tmp_path, tables, cause):
    with pytest.raises(diffsea.InputError, match=f"case.toml.*{cause}"):
        load(tmp_path, **tables)
