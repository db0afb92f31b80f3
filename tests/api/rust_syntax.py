"""Writes the types and signatures of rustdoc's JSON as Rust.

A type goes by its last name, so that it may move between modules. Arguments have no names, since no caller sees them.
"""

from collections.abc import Iterable
from typing import Any

Json = Any


def tagged(value: Json) -> tuple[str, Json]:
    """The variant and the contents of one of serde's enums."""
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


def angled(parts: Iterable[str]) -> str:
    inside = ", ".join(parts)
    return f"<{inside}>" if inside else ""


class Syntax:
    """`paths` is the crate's table of that name, and `self_type` is what `Self` stands for."""

    def __init__(self, paths: Json, self_type: str = "Self") -> None:
        self.paths = paths
        self.self_type = self_type

    def type(self, value: Json) -> str:
        match tagged(value):
            case "generic", "Self":
                return self.self_type
            case (("generic" | "primitive" | "lifetime"), str(name)):
                return name
            case "resolved_path", path:
                return self.path(path)
            case "type", inner:
                return self.type(inner)
            case (("const" | "constant"), constant):
                return str(constant["expr"])
            case "tuple", members:
                return f"({', '.join(map(self.type, members))}{',' * (len(members) == 1)})"
            case "slice", element:
                return f"[{self.type(element)}]"
            case "array", array:
                return f"[{self.type(array['type'])}; {array['len']}]"
            case "borrowed_ref", reference:
                lifetime = f"{reference['lifetime']} " if reference["lifetime"] else ""
                return f"&{lifetime}{'mut ' * reference['is_mutable']}{self.type(reference['type'])}"
            case "impl_trait", bounds:
                return f"impl {self.bounds(bounds)}"
            case "dyn_trait", dynamic:
                traits = [self.path(bound["trait"]) for bound in dynamic["traits"]]
                return "dyn " + " + ".join(filter(None, [*traits, dynamic["lifetime"]]))
            case "function_pointer", pointer:
                return f"fn{self.signature(pointer['sig'])}"
            case "qualified_path", path:
                return f"{self.type(path['self_type'])}::{path['name']}"
        raise NotImplementedError(f"no syntax for the type {value}")

    def path(self, path: Json) -> str:
        known = self.paths.get(str(path["id"]))
        name: str = (known["path"] if known else path["path"].split("::"))[-1]
        if not path["args"]:
            return name
        kind, arguments = tagged(path["args"])
        if kind == "parenthesized":
            return name + self.call(arguments["inputs"], arguments["output"])
        constraints = map(self.constraint, arguments["constraints"])
        return name + angled([*map(self.type, arguments["args"]), *constraints])

    def constraint(self, constraint: Json) -> str:
        kind, value = tagged(constraint["binding"])
        name = constraint["name"]
        return f"{name} = {self.type(value)}" if kind == "equality" else f"{name}: {self.bounds(value)}"

    def bounds(self, bounds: Json) -> str:
        return " + ".join(sorted(map(self.bound, bounds)))

    def bound(self, bound: Json) -> str:
        match tagged(bound):
            case "trait_bound", trait:
                return ("?" if trait["modifier"] == "maybe" else "") + self.path(trait["trait"])
            case "outlives", str(lifetime):
                return lifetime
            case "use", captures:
                return f"use<{', '.join(tagged(capture)[1] for capture in captures)}>"
        raise NotImplementedError(f"no syntax for the bound {bound}")

    def call(self, inputs: Iterable[Json], output: Json) -> str:
        return f"({', '.join(map(self.type, inputs))})" + (f" -> {self.type(output)}" if output else "")

    def signature(self, signature: Json) -> str:
        call = self.call((type_ for _, type_ in signature["inputs"]), signature["output"])
        is_method = any(name == "self" for name, _ in signature["inputs"])
        return call.replace("(", "(self: ", 1) if is_method else call

    def generics(self, generics: Json) -> str:
        """The parameters, followed by the conditions of the `where` clause."""
        parts = []
        for parameter in generics["params"]:
            name, (kind, details) = parameter["name"], tagged(parameter["kind"])
            if kind == "lifetime":
                parts.append(" + ".join([name, *details["outlives"]]))
            elif kind == "const":
                parts.append(f"const {name}: {self.type(details['type'])}")
            elif not details["is_synthetic"]:
                bounds = f": {self.bounds(details['bounds'])}" if details["bounds"] else ""
                parts.append(name + bounds + (f" = {self.type(details['default'])}" if details["default"] else ""))
        for predicate in generics["where_predicates"]:
            condition = predicate["bound_predicate"]
            parts.append(f"where {self.type(condition['type'])}: {self.bounds(condition['bounds'])}")
        return angled(parts)
