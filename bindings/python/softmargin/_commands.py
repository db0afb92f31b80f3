"""The study's commands. `_commands.pyi` has their keywords, and `make stubs` writes it from the library."""

from ._study import command, drawing

__all__ = ["check", "claims", "draw", "overlap", "rule", "simulate", "stabilities", "theory"]

theory = command("theory", "Learning curves from replica theory.")
simulate = command("simulate", "Means and standard errors over real classifiers, trained at finite N.")
check = command("check", "Tests theory against simulation, or against your own results in `data`.")
stabilities = command("stabilities", "The distribution of stabilities; with `N`, a simulated histogram too.")
rule = command("rule", "A rule's mean stability, alpha_MSP, best and limiting errors, and decay law.")
overlap = command("overlap", "The generalization error of a student with the overlap R, which is pure geometry.")
claims = command("claims", "The quantitative statements of the two papers, recomputed.")
draw = drawing(
    "The very set that `simulate` trains on in one trial, at one `alpha`.\n\n"
    "Returns X, the labels y, and the teacher's weights, whose field is `X @ teacher`.\n"
    "The labels are +1 and -1; of several classes, their numbers from 0; and in a regression, real numbers.\n"
    "A kernel's teacher has them on the monomials of X instead, and a `dataset` has none."
)
