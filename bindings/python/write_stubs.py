"""Writes softmargin/_commands.pyi, from the keywords that the installed module really has."""

import inspect
from pathlib import Path

import softmargin._commands as commands

PATH = Path(commands.__file__).with_suffix(".pyi")
HEADER = """\
# Written by `make stubs` from the library's table of parameters.
from pandas import DataFrame

from ._data import Data
from ._keywords import Assignments, Formulas, Grid, Labels, Names, Source, Vectors
from ._study import TrainingSet
"""


def stub(name: str) -> str:
    function = getattr(commands, name)
    signature = inspect.signature(function)
    keywords = "".join(f"    {own.name}: {own.annotation} = None,\n" for own in signature.parameters.values())
    summary = function.__doc__.partition("\n")[0]
    return f'\ndef {name}(\n    *,\n{keywords}) -> {signature.return_annotation}:\n    """{summary}"""\n'


def stubs() -> str:
    names = ", ".join(f'"{name}"' for name in commands.__all__)
    return f"{HEADER}\n__all__ = [{names}]\n" + "".join(map(stub, commands.__all__))


if __name__ == "__main__":
    PATH.write_text(stubs(), encoding="utf-8")
