"""Prints the public API of the crates in rustdoc's JSON files: public_api.py FILE...

The files must be made with --document-hidden-items, or they lack what a hidden module lends to a public one.
Each line is one thing that a user's code may rely on. So a compatible change only adds lines.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from rust_syntax import Json, Syntax, tagged

# rustdoc lists these, but stable Rust cannot name them.
UNSTABLE_TRAITS = {"Freeze", "StructuralPartialEq", "TrivialClone", "UnsafeUnpin"}
HIDDEN = {"other": "#[doc(hidden)]"}


class Crate:
    """`crates` has all that are listed together, by name, since one may re-export another's items."""

    def __init__(self, document: Json, crates: dict[str, "Crate"]) -> None:
        self.index, self.paths, self.crates = document["index"], document["paths"], crates
        self.root = self.index[str(document["root"])]
        self.syntax = Syntax(self.paths)

    def items(self, ids: list[int | None]) -> list[Json]:
        """The public ones: private items are not in the index, and hidden ones are marked."""
        known = (self.index[str(id_)] for id_ in ids if str(id_) in self.index)
        return [item for item in known if HIDDEN not in item["attrs"]]

    def lines(self, path: str, item: Json, syntax: Syntax) -> Iterator[str]:
        kind, inner = tagged(item["inner"])
        generics = syntax.generics(inner["generics"]) if isinstance(inner, dict) and "generics" in inner else ""
        for name, value in map(tagged, item["attrs"]):
            if name == "repr":
                yield f"repr {path}: {json.dumps(value)}"
        match kind:
            case "module":
                yield f"mod {path}"
                yield from self.members(path, inner["items"], syntax)
            case "function":
                qualifiers = "async " * inner["header"]["is_async"] + "unsafe " * inner["header"]["is_unsafe"]
                yield f"{qualifiers}fn {path}{generics}{syntax.signature(inner['sig'])}"
                if inner["header"]["is_const"]:
                    yield f"const fn {path}"
            case "constant" | "assoc_const":
                yield f"const {path}: {syntax.type(inner['type'])}"
            case "static":
                yield f"static {'mut ' * inner['is_mutable']}{path}: {syntax.type(inner['type'])}"
            case "type_alias":
                yield f"type {path}{generics} = {syntax.type(inner['type'])}"
            case "assoc_type":
                value = f" = {syntax.type(inner['type'])}" if inner["type"] else f": {syntax.bounds(inner['bounds'])}"
                yield f"type {path}{generics}{value}"
            case "macro":
                yield f"macro {path}"
            case "struct" | "variant":
                yield f"{kind} {path}{generics}"
                yield from self.fields(path, item, inner["kind"])
            case "enum":
                yield f"enum {path}{generics}"
                yield from self.variants(path, item, inner)
            case "trait":
                yield f"{'unsafe ' * inner['is_unsafe']}trait {path}{generics}"
                yield from self.trait(path, inner)
            case _:
                raise NotImplementedError(f"{path} is a {kind}, which has no lines yet")
        if kind in ("struct", "enum", "trait"):
            for block in self.items(inner["implementations" if kind == "trait" else "impls"]):
                yield from self.implementation(path, block["inner"]["impl"])

    def members(self, path: str, ids: list[int | None], syntax: Syntax) -> Iterator[str]:
        for item in self.items(ids):
            if "use" in item["inner"]:
                yield from self.re_export(path, item["inner"]["use"])
            else:
                yield from self.lines(f"{path}::{item['name']}", item, syntax)

    def re_export(self, module: str, use: Json) -> Iterator[str]:
        crate, id_ = self, use["id"]
        if str(id_) not in self.index:
            target = self.paths[str(id_)]
            if target["path"][0] not in self.crates or (len(target["path"]) == 1 and not use["is_glob"]):
                yield f"use {module}::{use['name']} = {use['source']}"
                return
            crate = self.crates[target["path"][0]]
            ids = {(own["kind"], *own["path"]): key for key, own in crate.paths.items()}
            id_ = ids[(target["kind"], *target["path"])]
        for item in crate.items([id_]):
            if use["is_glob"]:
                yield from crate.members(module, item["inner"]["module"]["items"], crate.syntax)
            else:
                yield from crate.lines(f"{module}::{use['name']}", item, crate.syntax)

    def fields(self, path: str, item: Json, shape: Json) -> Iterator[str]:
        kind, inner = tagged(shape)
        ids = inner["fields"] if isinstance(inner, dict) else inner or []
        fields = self.items(ids)
        for field in fields:
            yield f"field {path}.{field['name']}: {self.syntax.type(field['inner']['struct_field'])}"
        has_private = len(fields) < len(ids) or (isinstance(inner, dict) and inner["has_stripped_fields"])
        if not has_private and "non_exhaustive" not in item["attrs"]:
            names = ", ".join(sorted(field["name"] for field in fields))
            yield f"literal {path}" + ("" if inner is None else f"({names})" if kind == "tuple" else f" {{{names}}}")

    def variants(self, path: str, item: Json, enum: Json) -> Iterator[str]:
        yield from self.members(path, enum["variants"], self.syntax)
        variants = self.items(enum["variants"])
        if len(variants) == len(enum["variants"]) and "non_exhaustive" not in item["attrs"]:
            yield f"exhaustive {path} {{{', '.join(sorted(variant['name'] for variant in variants))}}}"
        # Variants without fields can be cast to integers.
        if all(own["inner"]["variant"]["kind"] == "plain" and "non_exhaustive" not in own["attrs"] for own in variants):
            value = -1
            for variant in variants:
                given = variant["inner"]["variant"]["discriminant"]
                value = int(given["value"]) if given else value + 1
                yield f"discriminant {path}::{variant['name']} = {value}"

    def trait(self, path: str, trait: Json) -> Iterator[str]:
        yield from self.members(path, trait["items"], self.syntax)
        yield f"supertraits {path}: [{self.syntax.bounds(trait['bounds'])}]"
        items = (self.index[str(id_)] for id_ in trait["items"])
        required = sorted(item["name"] for item in items if is_required(item))
        yield f"required {path} {{{', '.join(required)}}}"
        if trait["is_dyn_compatible"]:
            yield f"dyn {path}"

    def implementation(self, path: str, block: Json) -> Iterator[str]:
        if block["is_negative"] or block["blanket_impl"]:
            return
        syntax = Syntax(self.paths, self.syntax.type(block["for"]))
        generics = syntax.generics(block["generics"])
        if not block["trait"]:
            for line in self.members(path, block["items"], syntax):
                yield f"{line} in impl{generics}" if generics else line
        elif (trait := syntax.path(block["trait"])) not in UNSTABLE_TRAITS:
            types = [item for item in self.items(block["items"]) if "assoc_type" in item["inner"]]
            values = sorted(f", {own['name']} = {syntax.type(own['inner']['assoc_type']['type'])}" for own in types)
            yield f"impl {path}: {generics}{trait} for {syntax.self_type}{''.join(values)}"


def is_required(item: Json) -> bool:
    kind, inner = tagged(item["inner"])
    return not inner[{"function": "has_body", "assoc_const": "value", "assoc_type": "type"}[kind]]


def public_api(files: list[Path]) -> set[str]:
    crates: dict[str, Crate] = {}
    for file in files:
        crates[file.stem] = Crate(json.loads(file.read_bytes()), crates)
    return {line for name, crate in crates.items() for line in crate.lines(name, crate.root, crate.syntax)}


if __name__ == "__main__":
    print(*sorted(public_api([Path(name) for name in sys.argv[1:]])), sep="\n")
