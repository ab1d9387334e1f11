"""What a phone on a moving hull records, by exact rigid-body kinematics in NumPy and SciPy, and the
files in which its apps save that."""

import zipfile
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

from tests.reference import G

# A phone on its back with its top to the bow: its x, y and z in the hull's axes, as columns.
ON_ITS_BACK = Rotation.from_matrix([[0, 1, 0], [1, 0, 0], [0, 0, -1]])
BOAT = {"mass": 150e3, "roll_inertia": 6e5, "a44": 1.2e5}
GMT = 0.8
PERIOD = 2 * np.pi * np.sqrt((BOAT["roll_inertia"] + BOAT["a44"]) / (BOAT["mass"] * G * GMT))


def askew(yaw, pitch=0.0, roll=0.0):
    """Turned from there by so many degrees."""
    return Rotation.from_euler("ZYX", [yaw, pitch, roll], degrees=True) * ON_ITS_BACK


@dataclass(frozen=True)
class Recording:
    """Each sensor's times, and then its x, y and z."""

    accelerometer: np.ndarray
    gyroscope: np.ndarray


def _in_hand(ts, spans, rng):
    """The phone's own turning. Each span is a start, an end, and the turn in degrees that stays."""
    turned = Rotation.identity(len(ts))
    for start, end, stays in spans:
        along = np.clip((ts - start) / (end - start), 0, 1)[:, None]
        knots = np.linspace(0, 1, int(8 * (end - start)) + 4)
        shake = CubicSpline(knots, rng.normal(0, 0.01, (len(knots), 3)))(along[:, 0])
        lifted = np.sin(np.pi * along) ** 2 * (rng.normal(0, 0.4, 3) + shake)
        moved = np.radians(stays) * np.sin(np.pi * along / 2) ** 2
        turned = turned * Rotation.from_rotvec(lifted + moved)
    return turned


def record(
    ts, motions, place, mounting, seed=0, handling=(), rates=(100, 50), engine=0.0, scale=0.005
):
    """`motions` are the six of the CG, at even times that are close. `place` is from the CG."""
    rng, step = np.random.default_rng(seed), ts[1] - ts[0]
    hull = Rotation.from_euler("ZYX", motions[:, :2:-1])
    attitude = hull * mounting * _in_hand(ts, handling, rng)
    position = CubicSpline(ts, motions[:, :3] + hull.apply(place))
    force = attitude.inv().apply(position(ts, 2) - [0, 0, G])
    turning = (attitude[:-1].inv() * attitude[1:]).as_rotvec() / step
    exact = CubicSpline(ts, force), CubicSpline(ts[1:] - step / 2, turning)
    # White noise, bias and scale error of a phone's MEMS, and an engine's shaking of the deck.
    errors, streams = ((0.02, 0.08, engine), (0.002, 0.004, engine / 30)), []
    for spline, rate, (noise, bias, shaking) in zip(exact, rates, errors, strict=True):
        own = np.cumsum(rng.uniform(0.7, 1.3, int((ts[-1] - ts[0]) * rate))) / rate + ts[0]
        own = own[own < ts[-1] - step]
        values = spline(own) * rng.normal(1, scale, 3) + rng.normal(0, bias, 3)
        values += shaking * np.sin(2 * np.pi * 20.1 * own[:, None] + [0, 1, 2])
        streams.append(np.column_stack([own, values + rng.normal(0, noise, values.shape)]))
    return Recording(*streams)


def roll_test(starts=(15, 95, 170), end=260, ratio=0.02, drag=0.28, push=0.11, pulled=False):
    """Times and motions of a boat whose crew rolls her for four periods from each start. Or she is
    `pulled` over by a line for that long, and let go."""
    omega = 2 * np.pi / PERIOD

    def moment(t):
        since = min((t - start for start in starts if start <= t), default=np.inf)
        if since >= 4 * PERIOD:
            return 0.0
        return push * min(since / 12, 1) if pulled else push / 7 * np.sin(omega * since)

    def rates(t, y):
        damping = (2 * ratio * omega + drag * abs(y[1])) * y[1]
        return y[1], omega**2 * (moment(t) - y[0]) - damping

    ts = np.arange(0, end, 0.02)
    roll = solve_ivp(rates, (0, end), [0, 0], t_eval=ts, rtol=1e-9, atol=1e-11, max_step=0.1).y[0]
    motions = np.zeros((len(ts), 6))
    # She lies with a list, rolls about an axis under her CG, and pitches in the harbour's ripples.
    motions[:, 3], motions[:, 1] = roll + 0.02, 0.4 * roll
    motions[:, 4] = 0.01 + 5e-4 * np.sin(2.9 * ts)
    return ts, motions


def at_the_quay(seed=0, mounting=None, **options):
    """Three rolls. The phone lies askew on the wheelhouse table, and is picked up at the end."""
    ts, motions = roll_test(**options)
    hands = [(0, 3, (0, 0, 0)), (ts[-1] - 6, ts[-1] + 2, (70, 10, 30))]
    return record(ts, motions, [3, 1.2, -2.5], mounting or askew(35, 8, -5), seed, hands)


def six_motions(lines, duration, rate=25):
    """Times and motions from Fourier coefficients."""
    count = duration * rate
    return np.arange(count) / rate, np.fft.fft(lines, count, axis=0).real


def phyphox_tables(recording, ios=False):
    words = {"Accelerometer": ("Acceleration", "m/s^2"), "Gyroscope": ("Gyroscope", "rad/s")}
    tables = {}
    for name, (word, unit) in words.items():
        axes = [f"{x.upper()} ({unit})" if ios else f"{word} {x} ({unit})" for x in "xyz"]
        tables[name] = pd.DataFrame(getattr(recording, name.lower()), columns=["Time (s)", *axes])
    return tables


def zipped(path, texts):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in texts.items():
            archive.writestr(name, text)
    return path


def phyphox_zip(path, recording, ios=False, **style):
    style = {"index": False, "float_format": "%.9E"} | style
    texts = {f"{n}.csv": x.to_csv(**style) for n, x in phyphox_tables(recording, ios).items()}
    texts["meta/device.csv"] = '"property","value"\n"version","1.1.16"\n'
    return zipped(path, texts)


def sensor_logger_texts(recording, platform="android", standardised=False):
    def text(stream, sign=1):
        nanoseconds = 1_700_000_000 * 10**9 + (stream[:, 0] * 1e9).astype(int)
        columns = {"time": nanoseconds, "seconds_elapsed": stream[:, 0]}
        columns |= {x: sign * stream[:, 1 + "xyz".index(x)] for x in "zyx"}
        return pd.DataFrame(columns).to_csv(index=False)

    total = recording.accelerometer
    gravity = np.column_stack([total[:, 0], pd.DataFrame(total[:, 1:]).ewm(span=40).mean()])
    motion = np.column_stack([total[:, 0], (total - gravity)[:, 1:]])
    sign = -1 if platform == "ios" and not standardised else 1
    texts = {
        "Metadata.csv": "version,device name,platform,standardisation\n"
        f"3,Phone,{platform},{str(standardised).lower()}",
        "Gyroscope.csv": text(recording.gyroscope),
        "Accelerometer.csv": text(motion, sign),
        "Gravity.csv": text(gravity, sign),
        "Annotation.csv": "",
    }
    return texts | ({"TotalAcceleration.csv": text(total)} if platform == "android" else {})


IMU = {"accelerometer": ["ax", "ay", "az"], "gyroscope": ["gx", "gy", "gz"]}


def one_table(recording):
    """A row for each sample of either sensor."""
    frames = [
        pd.DataFrame(getattr(recording, name), columns=["time", *(f"{x} [{unit}]" for x in axes)])
        for (name, axes), unit in zip(IMU.items(), ("m/s2", "rad/s"), strict=True)
    ]
    return pd.concat(frames).sort_values("time", ignore_index=True)
