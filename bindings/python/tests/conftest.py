import subprocess
import sys
import textwrap

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

matplotlib.use("Agg")


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")


@pytest.fixture
def python():
    """Runs a script in a process of its own. The time limit only turns a hang into a failure."""

    def run(script):
        command = [sys.executable, "-c", textwrap.dedent(script)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        return done

    return run


@pytest.fixture
def cli():
    def run(line, code=0):
        done = subprocess.run([sys.executable, "-m", "softmargin", *line.split()], capture_output=True, text=True)
        assert done.returncode == code, done.stderr
        return done

    return run


@pytest.fixture
def data():
    """Small whole numbers, which every type of array holds exactly, with classes that overlap."""
    random = np.random.default_rng(1)
    inputs = random.integers(-5, 6, size=(80, 6)).astype(float)
    return inputs, np.where(inputs @ random.normal(size=6) + 4 * random.normal(size=80) > 1, 1, -1)
