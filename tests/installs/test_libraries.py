"""Each library, installed alone with only what it declares."""

import itertools
import re
import shutil
import tomllib
from pathlib import Path
from zipfile import ZipFile

import pytest

ROOT = Path(__file__).parents[2]
LIBRARIES = sorted(path.parent.name for path in ROOT.glob("packages/*/pyproject.toml"))
VERSIONS = dict(zip(LIBRARIES, itertools.cycle(["3.11", "3.12", "3.13"])))
OF_EXTRAS = {
    "api": ["pytest"],
    "engine": ["dask", "distributed"],
    "mcp-import": ["anyio", "mcp", "trio"],
    "runners": ["langchain", "langchain_core"],
}
IMPORT_ALL = """
import importlib, sys

of_extras = sys.argv[1].split()
for module in sys.argv[2:]:
    try:
        importlib.import_module(module)
    except ModuleNotFoundError as error:
        if error.name not in of_extras:
            raise
"""


def with_siblings(library):
    declared = tomllib.loads((ROOT / "packages" / library / "pyproject.toml").read_text())["project"]
    siblings = re.findall(r"skilllens-([a-z-]+)", " ".join(declared["dependencies"]))
    return {library}.union(*map(with_siblings, siblings))


def package_of(library):
    return "skilllens" if library == "api" else f"skilllens_{library.replace('-', '_')}"


@pytest.fixture(scope="module", params=LIBRARIES)
def library(request):
    return request.param


@pytest.fixture(scope="module")
def venv(library, tmp_path_factory, call, python, wheels):
    folder = tmp_path_factory.mktemp(library)
    call("uv", "venv", "--python", python(VERSIONS[library]), folder)
    needed = [wheels[f"skilllens-{name}"] for name in with_siblings(library)]
    call("uv", "pip", "install", "--python", folder, *needed)
    yield folder
    shutil.rmtree(folder)


def test_every_module_imports(library, venv, call):
    (site,) = venv.glob("lib/python3.*/site-packages")
    assert {path.name for path in site.glob("skilllens*") if not path.suffix} == set(
        map(package_of, with_siblings(library))
    )
    files = (path.relative_to(site).with_suffix("") for path in (site / package_of(library)).rglob("*.py"))
    modules = sorted(".".join(path.parts).removesuffix(".__init__") for path in files)
    assert package_of(library) in modules
    call(venv / "bin/python", "-c", IMPORT_ALL, " ".join(OF_EXTRAS.get(library, [])), *modules)


def test_the_example_of_the_readme_runs(library, venv, call, repository, tmp_path):
    readme = (repository / "packages" / library / "README.md").read_text()
    blocks = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)
    assert blocks, "the README has no example"
    example = "\n".join(blocks)
    output = call(venv / "bin/python", "-c", example, cwd=tmp_path)
    assert output or "print(" not in example


@pytest.mark.parametrize("member", ["apps/cli", *(f"packages/{name}" for name in LIBRARIES)])
def test_a_wheel_holds_every_file_of_its_source_and_is_typed(member, repository, wheels):
    name, source = Path(member).name, repository / member / "src"
    with ZipFile(wheels[f"skilllens-{name}"]) as wheel:
        shipped = {each for each in wheel.namelist() if ".dist-info/" not in each}
    assert shipped == {str(path.relative_to(source)) for path in source.rglob("*") if path.is_file()}
    assert f"{package_of(name)}/py.typed" in shipped


def test_the_wheels_leave_out_the_bundle(wheels):
    assert set(wheels) == {f"skilllens-{name}" for name in ("cli", *LIBRARIES)}


def test_uv_takes_a_library_and_its_siblings_from_git(tmp_path, call, python, repository):
    url = f"git+{repository.as_uri()}"
    call("uv", "venv", "--python", python("3.13"), tmp_path)
    call("uv", "pip", "install", "--python", tmp_path, f"{url}#subdirectory=packages/scoring")
    frozen = call("uv", "pip", "freeze", "--python", tmp_path)
    assert set(re.findall(rf"skilllens-(\S+) @ {re.escape(url)}", frozen)) == with_siblings("scoring")
