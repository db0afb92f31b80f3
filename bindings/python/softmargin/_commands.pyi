# Written by `make stubs` from the library's table of parameters.
from pandas import DataFrame

from ._keywords import Grid, Names, Source, Vectors
from ._study import TrainingSet

__all__ = ["check", "claims", "draw", "overlap", "rule", "simulate", "stabilities", "theory"]

def check(
    *,
    rule: Names | None = None,
    delta: Grid | None = None,
    learner: Names | None = None,
    loss: Names | None = None,
    k: Grid | None = None,
    noise: Grid | None = None,
    gap: Grid | None = None,
    bias: bool | None = None,
    block: Vectors | None = None,
    spectrum: Source | None = None,
    kernel: Vectors | None = None,
    teacher: Vectors | None = None,
    scale: Grid | None = None,
    N: Grid | None = None,
    C: Grid | None = None,
    alpha: Grid | None = None,
    trials: int | None = None,
    seed: int | None = None,
    solver: str | None = None,
    data: Source | None = None,
    tolerance: float | None = None,
    threads: int | None = None,
    max_memory: int | str | None = None,
    progress: bool | None = None,
) -> DataFrame:
    """Tests theory against simulation, or against your own results in `data`."""

def claims(
    *,
    threads: int | None = None,
    max_memory: int | str | None = None,
    progress: bool | None = None,
) -> DataFrame:
    """The quantitative statements of the two papers, recomputed."""

def draw(
    *,
    rule: Names | None = None,
    delta: Grid | None = None,
    learner: Names | None = None,
    loss: Names | None = None,
    k: Grid | None = None,
    noise: Grid | None = None,
    gap: Grid | None = None,
    bias: bool | None = None,
    block: Vectors | None = None,
    spectrum: Source | None = None,
    kernel: Vectors | None = None,
    teacher: Vectors | None = None,
    scale: Grid | None = None,
    N: Grid | None = None,
    C: Grid | None = None,
    alpha: Grid | None = None,
    trials: int | None = None,
    seed: int | None = None,
    solver: str | None = None,
    per_trial: bool | None = None,
    trial: int | None = None,
    threads: int | None = None,
    max_memory: int | str | None = None,
    progress: bool | None = None,
) -> TrainingSet:
    """The very set that `simulate` trains on in one trial, at one `alpha`."""

def overlap(
    *,
    rule: Names | None = None,
    delta: Grid | None = None,
    noise: Grid | None = None,
    gap: Grid | None = None,
    R: Grid | None = None,
    threads: int | None = None,
    max_memory: int | str | None = None,
    progress: bool | None = None,
) -> DataFrame:
    """The generalization error of a student with the overlap R, which is pure geometry."""

def rule(
    *,
    rule: Names | None = None,
    delta: Grid | None = None,
    loss: Names | None = None,
    k: Grid | None = None,
    noise: Grid | None = None,
    bias: bool | None = None,
    block: Vectors | None = None,
    spectrum: Source | None = None,
    C: Grid | None = None,
    threads: int | None = None,
    max_memory: int | str | None = None,
    progress: bool | None = None,
) -> DataFrame:
    """A rule's mean stability, alpha_MSP, best and limiting errors, and decay law."""

def simulate(
    *,
    rule: Names | None = None,
    delta: Grid | None = None,
    learner: Names | None = None,
    loss: Names | None = None,
    k: Grid | None = None,
    noise: Grid | None = None,
    gap: Grid | None = None,
    bias: bool | None = None,
    block: Vectors | None = None,
    spectrum: Source | None = None,
    kernel: Vectors | None = None,
    teacher: Vectors | None = None,
    scale: Grid | None = None,
    N: Grid | None = None,
    C: Grid | None = None,
    alpha: Grid | None = None,
    trials: int | None = None,
    seed: int | None = None,
    solver: str | None = None,
    per_trial: bool | None = None,
    threads: int | None = None,
    max_memory: int | str | None = None,
    progress: bool | None = None,
) -> DataFrame:
    """Means and standard errors over real classifiers, trained at finite N."""

def stabilities(
    *,
    rule: Names | None = None,
    delta: Grid | None = None,
    learner: Names | None = None,
    loss: Names | None = None,
    k: Grid | None = None,
    noise: Grid | None = None,
    gap: Grid | None = None,
    bias: bool | None = None,
    block: Vectors | None = None,
    spectrum: Source | None = None,
    kernel: Vectors | None = None,
    teacher: Vectors | None = None,
    scale: Grid | None = None,
    N: Grid | None = None,
    C: Grid | None = None,
    alpha: Grid | None = None,
    gamma: Grid | None = None,
    trials: int | None = None,
    seed: int | None = None,
    solver: str | None = None,
    threads: int | None = None,
    max_memory: int | str | None = None,
    progress: bool | None = None,
) -> DataFrame:
    """The distribution of stabilities; with `N`, a simulated histogram too."""

def theory(
    *,
    rule: Names | None = None,
    delta: Grid | None = None,
    learner: Names | None = None,
    loss: Names | None = None,
    k: Grid | None = None,
    noise: Grid | None = None,
    gap: Grid | None = None,
    bias: bool | None = None,
    block: Vectors | None = None,
    spectrum: Source | None = None,
    kernel: Vectors | None = None,
    teacher: Vectors | None = None,
    scale: Grid | None = None,
    N: Grid | None = None,
    C: Grid | None = None,
    alpha: Grid | None = None,
    threads: int | None = None,
    max_memory: int | str | None = None,
    progress: bool | None = None,
) -> DataFrame:
    """Learning curves from replica theory."""
