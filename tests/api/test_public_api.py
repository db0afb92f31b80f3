import os
import subprocess

import pytest

from public_api import public_api

RELEASED = """
#[doc(hidden)] pub mod inner { #[derive(Clone)] pub struct Model { pub alpha: f64, seed: u64 } }
pub use inner::Model;
impl Model { pub const fn scaled(&self, by: &[f64]) -> Option<Self> { None } }
pub struct Point { pub x: f64 }
pub struct Pair(pub f64);
pub enum Side { Left, Right }
#[non_exhaustive] pub enum Loss { Hinge, Huber { width: f64 } }
pub trait Rule { fn label(&self) -> f64; fn name(&self) {} }
pub fn solve<T: Copy>(start: T, step: impl Fn(f64) -> f64) {}
pub const LIMIT: usize = 1;
"""

BREAKING = [
    ("pub use", "use", "struct own::Model"),
    ("pub fn solve", "#[doc(hidden)] pub fn solve", "fn own::solve"),
    ("pub alpha", "#[doc(hidden)] pub alpha", "field own::Model.alpha"),
    ("T: Copy", "T: Copy + Send", "fn own::solve"),
    ("Fn(f64)", "Fn(f32)", "fn own::solve"),
    ("&[f64]", "&mut [f64]", "fn own::Model::scaled"),
    ("Option<Self>", "Option<f64>", "fn own::Model::scaled"),
    ("const fn", "fn", "const fn own::Model::scaled"),
    ("pub alpha", "alpha", "field own::Model.alpha"),
    ("#[derive(Clone)]", "", "impl own::Model: Clone"),
    ("seed: u64", "seed: std::rc::Rc<u64>", "impl own::Model: Send"),
    ("pub x: f64", "pub x: f64, pub y: f64", "literal own::Point"),
    ("pub x: f64", "pub x: f64, y: f64", "literal own::Point"),
    ("Pair(pub f64", "Pair(pub f64, f64", "literal own::Pair"),
    ("pub struct Point", "#[non_exhaustive] pub struct Point", "literal own::Point"),
    ("Left, Right", "Left, Right, Middle", "exhaustive own::Side"),
    ("Left, Right", "Right, Left", "discriminant own::Side::Left"),
    ("Hinge, ", "", "variant own::Loss::Hinge"),
    ("width: f64", "width: f64, slope: f64", "literal own::Loss::Huber"),
    ("fn name(&self) {}", "fn name(&self);", "required own::Rule"),
    ("fn name(&self) {}", "fn name(&self) {} fn new() {}", "dyn own::Rule"),
    ("trait Rule", "trait Rule: Send", "supertraits own::Rule"),
    ("LIMIT: usize", "LIMIT: u32", "const own::LIMIT"),
]
COMPATIBLE = [
    ("inner", "moved"),
    ("by:", "factors:"),
    ("Option<Self>", "Option<Model>"),
    ("seed: u64", "seed: u64, pub noise: f64"),
    ("Hinge, ", "Hinge, Square, "),
    ("fn name(&self) {}", "fn name(&self) {} fn is_odd(&self) {}"),
]


@pytest.fixture(scope="module")
def lost(tmp_path_factory):
    """The lines that each change loses. Each version is a module of one crate, since rustdoc is slow to start."""
    changes = [("", ""), *(case[:2] for case in BREAKING + COMPATIBLE)]
    assert all(old in RELEASED for old, _ in changes)
    source = "".join(f"pub mod v{i} {{ {RELEASED.replace(*change)} }}" for i, change in enumerate(changes))
    folder = tmp_path_factory.mktemp("api")
    command = "rustdoc - --crate-name all --edition 2024 -Z unstable-options -w json --document-hidden-items -o ."
    environment = os.environ | {"RUSTC_BOOTSTRAP": "1"}
    subprocess.run(command.split(), input=source, text=True, env=environment, cwd=folder, check=True)
    lines = public_api([folder / "all.json"])

    def version(i):
        return {line.replace(f"all::v{i}::", "own::") for line in lines if f"all::v{i}::" in line}

    return {change: version(0) - version(i) for i, change in enumerate(changes)}


@pytest.mark.parametrize("old, new, line", BREAKING)
def test_a_breaking_change_loses_a_line(lost, old, new, line):
    assert any(own.startswith(line) for own in lost[old, new])


@pytest.mark.parametrize("change", COMPATIBLE)
def test_a_compatible_change_loses_none(lost, change):
    assert lost[change] == set()
