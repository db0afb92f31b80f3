"""The statistical mechanics of soft margin classifiers: replica theory, simulation, and the check between them.

>>> import softmargin as smc
>>> curve = smc.theory(rule="sandwich:2", C=[1, "opt"], alpha="log:0.1:100:50")
>>> dots = smc.simulate(rule="sandwich:2", alpha=[1, 2, 4], trials=20)
>>> axes = smc.plot(curve, dots)
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from . import _native
from ._errors import NotConvergedError, NotConvergedWarning, NotSeparableError, SmcWarning

if _TYPE_CHECKING:
    from ._commands import check, claims, draw, overlap, rule, simulate, stabilities, theory
    from ._estimator import SoftMarginClassifier
    from ._figure import Figure, figure
    from ._learning_curve import learning_curve
    from ._plot import plot
    from ._regressor import SoftMarginRegressor
    from ._tables import read

__version__: str = _native.VERSION
__all__ = [
    "Figure",
    "NotConvergedError",
    "NotConvergedWarning",
    "NotSeparableError",
    "SmcWarning",
    "SoftMarginClassifier",
    "SoftMarginRegressor",
    "check",
    "claims",
    "draw",
    "figure",
    "learning_curve",
    "overlap",
    "plot",
    "read",
    "rule",
    "simulate",
    "stabilities",
    "theory",
]

# pandas and scikit-learn take long to import, and the `smc` command needs neither.
if not _TYPE_CHECKING:
    _MODULES = {
        "SoftMarginClassifier": "_estimator",
        "SoftMarginRegressor": "_regressor",
        "Figure": "_figure",
        "figure": "_figure",
        "learning_curve": "_learning_curve",
        "plot": "_plot",
        "read": "_tables",
    }

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        try:
            found = getattr(_import_module(f"{__name__}.{_MODULES.get(name, '_commands')}"), name)
        except ImportError as error:
            if not name.startswith(("SoftMargin", "learning_curve")):
                raise
            from ._errors import needing

            # Not an error yet, so that help() and completion work without the extra.
            return needing(name, "scikit-learn", "sklearn", error)
        found.__module__ = __name__
        globals()[name] = found
        return found

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
