import errno
import re
import runpy
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import softmargin as smc

ROOT = Path(__file__).parents[3]


def test_the_stubs_of_the_commands_are_current():
    writer = runpy.run_path(str(ROOT / "bindings/python/write_stubs.py"))
    assert writer["PATH"].read_text(encoding="utf-8") == writer["stubs"](), "run `make stubs`"


def test_the_stubs_match_the_module():
    stubs = [f"softmargin.{path.stem}" for path in Path(smc.__file__).parent.glob("*.pyi")]
    command = [sys.executable, "-m", "mypy.stubtest", *stubs, "--mypy-config-file", ROOT / "pyproject.toml"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_missing_extra_is_named_and_the_rest_works(python):
    done = python("""
        import sys
        sys.modules.update(matplotlib=None, sklearn=None, scipy=None)
        from softmargin import *
        for call in (lambda: plot(theory()), SoftMarginClassifier):
            try:
                call()
            except ImportError as error:
                print(error)
    """)
    assert "pip install matplotlib" in done.stdout and "pip install scikit-learn" in done.stdout


def test_a_file_that_is_not_there_raises_pythons_own_error():
    with pytest.raises(FileNotFoundError) as raised:
        smc.figure("absent/recipe.toml")
    assert (raised.value.errno, raised.value.filename) == (errno.ENOENT, "absent/recipe.toml")


def test_the_command_needs_no_pandas(python):
    assert python("import sys, softmargin.__main__; print('pandas' in sys.modules)").stdout == "False\n"


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manuals_code_runs(python, page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert blocks and python("import matplotlib; matplotlib.use('Agg')\n" + "".join(blocks)).stderr == ""


def test_the_manual_names_all_that_is_public():
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8")
    names = [*smc.__all__, *smc.SoftMarginClassifier().get_params(), *smc.SoftMarginRegressor().get_params()]
    assert [name for name in names if not re.search(rf"`{name}\b", page)] == []


def test_the_notebook_runs_shows_its_pictures_and_agrees():
    notebook = nbformat.read(ROOT / "docs/tour.ipynb", as_version=4)
    # Whether a real call lasts long enough for a bar depends on the machine.
    notebook.cells.append(
        nbformat.v4.new_code_cell(
            "from softmargin._job import Job\n"
            "import time\n"
            "with Job() as job:\n"
            "    time.sleep(0.5)\n"
            "    job.progress(1, 2)\n"
            "assert set(verdicts['verdict']) == {'agree'}"
        )
    )
    NotebookClient(notebook, kernel_name="python3", timeout=600).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert {"image/png", "image/svg+xml", "text/html"} <= {kind for own in outputs for kind in own.get("data", {})}
    assert "1/2" in "".join(output.get("text", "") for output in notebook.cells[-1].outputs)
