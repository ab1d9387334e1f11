import numpy as np
import pytest

from diffsea import InputError, Track


def test_a_sampled_circle_is_followed_through_north():
    ts = np.cumsum(np.random.default_rng(0).uniform(0.3, 0.8, 120))
    heading = 5.5 + 0.04 * ts
    track = Track.from_samples(
        ts, 100 * np.sin(heading), -100 * np.cos(heading), heading % (2 * np.pi)
    )
    t = np.linspace(ts[0], ts[-1], 999)
    angle = 5.5 + 0.04 * t
    truth = np.stack([100 * np.sin(angle), -100 * np.cos(angle), angle], axis=1)
    np.testing.assert_allclose(track.pose(t), truth, atol=2e-4)
    np.testing.assert_allclose(np.hypot(*track.velocity(t).T[:2]), 4.0, rtol=1e-3)


def test_a_straight_track_passes_its_position_at_time_zero():
    track = Track.straight(north=1, east=2, heading=np.pi / 2, speed=3)
    np.testing.assert_allclose(track.pose(10.0), [1, 32, np.pi / 2])


def test_track_times_must_increase():
    with pytest.raises(InputError, match="must increase"):
        Track.from_samples([0, 2, 1], [0, 0, 0], [0, 0, 0], [0, 0, 0])
