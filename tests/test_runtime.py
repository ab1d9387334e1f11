import os
import subprocess
import sys

import numpy as np
import pytest

from diffsea.base.runtime import with_fused_loops

THRESHOLD = "xla_cpu_small_while_loop_byte_threshold"


def python(code, **environment):
    bare = {k: v for k, v in os.environ.items() if k not in ("XLA_FLAGS", "JAX_ENABLE_X64")}
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=bare | environment, text=True).split()


def test_import_is_lazy_but_leaves_float64_in_force():
    code = "import diffsea, identification.cli, sys; print('jax' in sys.modules); import jax"
    assert python(code + "; print(jax.numpy.ones(1).dtype)") == ["False", "float64"]
    assert python("import jax, diffsea; print(jax.numpy.ones(1).dtype)") == ["float64"]


def test_a_request_for_float32_is_answered_with_the_reason_why_it_cannot_be():
    code = "import warnings\nwith warnings.catch_warnings(record=True) as w: import diffsea\n"
    code += "print(*(x.message for x in w))"
    assert "float64" in python(code, JAX_ENABLE_X64="0") and not python(code)


def test_the_users_own_xla_flags_are_kept():
    own = f"--xla_backend_extra_options={THRESHOLD}=5"
    assert with_fused_loops(own) == own
    merged = with_fused_loops("--a=1 --xla_backend_extra_options=b=2")
    assert merged == f"--a=1 --xla_backend_extra_options={THRESHOLD}=100000000,b=2"


@pytest.mark.slow
def test_results_do_not_depend_on_the_loop_setting():
    code = (
        "import diffsea as d; v = d.LocalWaveVessel(length=9, breadth=3, mass=2e4, a33=2e4);"
        "print(*d.simulate(v, d.Waves.regular(1, 5), [0, 9, 30], steps=900)['heave'])"
    )
    unfused = python(code, XLA_FLAGS=f"--xla_backend_extra_options={THRESHOLD}=0")
    np.testing.assert_allclose(np.array(python(code), float), np.array(unfused, float), atol=1e-12)
