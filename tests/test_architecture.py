"""Which parts of the package may import which."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import hsgmrf_genomics

ROOT = Path(hsgmrf_genomics.__file__).parent
ADAPTERS = {"qtl", "spectra", "expression", "tabular"}
FRONTS = {"cli", "bridge"}


def imported(part):
    """The top names of what a subpackage imports: (the package's own parts, libraries)."""
    names = []
    for path in (ROOT / part).rglob("*.py"):
        package = ".".join(path.relative_to(ROOT.parent).parent.parts)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                names += [alias.name.split(".") for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                names += [[*module.split("."), alias.name] for alias in node.names]
    assert names
    own = {name[1] for name in names if name[0] == ROOT.name}
    return own - {part}, {name[0] for name in names} - {ROOT.name}


@pytest.mark.parametrize("part", [*sorted(ADAPTERS), "model", "report", "annotation", "io"])
def test_only_the_front_doors_import_an_adapter(part):
    own = imported(part)[0]
    assert not own & (ADAPTERS | FRONTS | set(hsgmrf_genomics.__all__))


def test_the_graph_and_the_sampler_import_nothing_above_them():
    assert imported("graph")[0] <= {"errors"}
    own, libraries = imported("sampler")
    assert own <= {"errors", "graph"}
    assert "pandas" not in libraries


def test_the_command_line_computes_nothing():
    own, libraries = imported("cli")
    assert not own & {"graph", "sampler", "model"}
    assert not libraries & {"numpy", "scipy", "pandas", "sklearn", "numba", "matplotlib"}
