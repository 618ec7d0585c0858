"""The rules of docs/architecture.md."""

import ast
import importlib
import inspect
import re
import sys
from functools import cache
from string import Formatter

import click
import pytest

import scorer
import sigfmt
from scorer.commands.program import flag
from scorer.core.pipeline import CHECKS, Pipeline
from scorer.core.samples import Lane
from sigfmt.commands import sigfmt as program
from sigfmt.data.quality import LANE_LIMITS
from tests.helpers import ROOT

# What each folder of sigfmt may import of the others. The verbs, reports and commands are free.
SEES = {
    "solver": set(),
    "stats": set(),
    "data": {"stats"},
    "preprocessing": {"data", "stats"},
    "learning": {"data", "solver", "stats"},
    "export": {"preprocessing", "stats"},
    "transfer": {"data", "stats"},
    "recipes": {"data"},
}
PACKAGES = [
    ".".join(path.parent.relative_to(ROOT).parts)
    for top in ("scorer", "sigfmt")
    for path in sorted((ROOT / top).rglob("__init__.py"))
    if "__all__" in path.read_text()
]


@cache
def modules(folder):
    paths = sorted((ROOT / folder).rglob("*.py"))
    assert paths
    return {path.relative_to(ROOT).as_posix(): ast.parse(path.read_text()) for path in paths}


def nodes(folder, kind):
    trees = modules(folder).items()
    return [
        (file, node) for file, tree in trees for node in ast.walk(tree) if isinstance(node, kind)
    ]


def imports(folder):
    """Each file, module and name. The name is None where a whole module is imported."""
    for file, node in nodes(folder, ast.Import | ast.ImportFrom):
        for alias in node.names:
            named = isinstance(node, ast.ImportFrom)
            yield (file, node.module, alias.name) if named else (file, alias.name, None)


def outside_commands(kind):
    found = [*nodes("scorer", kind), *nodes("sigfmt", kind)]
    return [(file, node) for file, node in found if "/commands/" not in file]


def test_the_core_imports_numpy_the_standard_library_and_itself():
    machine = {"os", "io", "pathlib", "tempfile", "subprocess", "threading", "concurrent", "socket"}
    allowed = sys.stdlib_module_names - machine | {"numpy"}
    for file, module, name in imports("scorer/core"):
        assert module.startswith("scorer.core") or module.split(".")[0] in allowed, (file, module)
        assert name not in ("cache", "lru_cache"), file
    assert not [file for file, node in nodes("scorer/core", ast.Name) if node.id == "open"]
    assert not nodes("scorer/core", ast.Global | ast.Nonlocal)


@pytest.mark.parametrize("part", ["container", "readers", "runtime", "analysis"])
def test_the_core_s_neighbours_import_it_and_not_each_other(part):
    allowed = ("scorer.core", f"scorer.{part}", *["scorer.runtime"] * (part == "readers"))
    for file, module, _ in imports(f"scorer/{part}"):
        if module.split(".")[0] == "scorer":
            assert module.startswith(allowed), (file, module)


def test_the_scorer_never_imports_sigfmt():
    assert not [file for file, module, _ in imports("scorer") if module.startswith("sigfmt")]


def test_sigfmt_imports_only_what_the_scorer_lists():
    for file, module, name in imports("sigfmt"):
        if module.split(".")[0] == "scorer":
            assert module in PACKAGES, (file, module)
            assert name in importlib.import_module(module).__all__, (file, module, name)


@pytest.mark.parametrize("package", PACKAGES)
def test_a_listed_name_is_the_one_that_the_type_checker_sees(package):
    loaded, init = importlib.import_module(package), f"{package.replace('.', '/')}/__init__.py"
    for file, module, name in imports(package.replace(".", "/")):
        if file == init and name in loaded.__all__:
            assert getattr(loaded, name) is getattr(importlib.import_module(module), name)
    assert all(hasattr(loaded, name) for name in loaded.__all__)


@pytest.mark.parametrize("stage", SEES)
def test_values_go_one_way(stage):
    for file, module, _ in imports(f"sigfmt/{stage}"):
        if module.split(".")[0] == "sigfmt":
            assert module.split(".")[1] in {stage, *SEES[stage]}, (file, module)


def test_only_commands_print_exit_or_spell_a_flag():
    for file, node in outside_commands(ast.Constant):
        assert not re.search(r"(?<![\w-])--[a-z]", str(node.value)), (file, node.value)
    for file, node in outside_commands(ast.Name):
        assert node.id not in ("print", "exit", "SystemExit", "click"), file
    for file, node in outside_commands(ast.Attribute):
        assert node.attr not in ("exit", "_exit"), file


def test_every_option_that_a_message_names_exists():
    commands = [program.get_command(None, name) for name in program.modules]
    options = [
        one for command in commands for one in command.params if isinstance(one, click.Option)
    ]
    assert {
        flag(one.name) in one.opts for one in options if one.name not in ("style", "authors")
    } == {True}
    keywords = {one.name for one in options} | {"features", "samples"}
    messages = [
        (file, node)
        for file, node in outside_commands(ast.Call)
        if getattr(node.func, "id", "") == "Message" and isinstance(node.args[0], ast.Constant)
    ]
    assert len(messages) > 50
    for file, node in messages:
        fields = {field for _, field, _, _ in Formatter().parse(node.args[0].value) if field}
        assert fields - {given.arg for given in node.keywords} <= keywords, (file, node.lineno)


def test_no_code_but_the_scales_own_spells_a_scale():
    for file, node in [*nodes("scorer", ast.Constant), *nodes("sigfmt", ast.Constant)]:
        if node.value in ("log2", "ln", "log10"):
            # In a chain or a recipe, these words name functions.
            assert file.startswith(("scorer/core/scales", "scorer/core/chain", "sigfmt/recipes/"))


def test_the_house_stays_small():
    audited = [*modules("scorer/core"), *modules("scorer/container")]
    assert sum(len((ROOT / file).read_text().splitlines()) for file in audited) < 3500
    assert len(inspect.getsourcelines(Pipeline.run)[0]) <= 40
    assert max(len(list((ROOT / top).glob("*.py"))) for top in ("scorer", "sigfmt")) <= 14


def test_the_checks_run_in_the_order_of_the_spec():
    scoring, *later = (
        (ROOT / "spec" / f"{name}.md").read_text()
        for name in ("scoring", "fingerprint", "mistakes")
    )
    listed = re.findall(r"^\| `(\w+)` \| `(?:error|no_call)`", scoring, re.M)
    listed += re.findall(r"^## `(\w+)`$", "".join(later), re.M)
    coded = [
        code
        for check in CHECKS
        for code in re.findall(r'(?:Reason|hold)\(\s*"(\w+)"', inspect.getsource(check))
    ]
    lanes = list(LANE_LIMITS.figures(Lane(1, 1, 1, 1, 1, 1)))
    assert list(dict.fromkeys([coded[0], *lanes, *coded])) == listed


def public_calls():
    for package in (scorer, sigfmt):
        found = [getattr(package, name) for name in package.__all__]
        yield from filter(inspect.isfunction, found)
    methods = vars(scorer.Signature).items()
    yield from (one for name, one in methods if name[0] != "_" and inspect.isfunction(one))
    yield sigfmt.ZeroSumCox.to_signature
    yield from (sigfmt.ZeroSumRegressor, sigfmt.ZeroSumClassifier, sigfmt.ZeroSumCox)


@pytest.mark.parametrize("call", list(public_calls()), ids=lambda call: call.__qualname__)
def test_a_public_call_documents_each_parameter_and_shows_an_example(call):
    text, names = inspect.getdoc(call), set()
    for name, parameter in inspect.signature(call).parameters.items():
        many = parameter.kind == parameter.VAR_KEYWORD
        names |= set(parameter.annotation.__args__[0].__annotations__) if many else {name}
    documented = re.findall(r"\w+", " ".join(re.findall(r"^\w[\w, ]*(?= :|$)", text, re.M)))
    assert names - {"self"} <= set(documented)
    assert ">>>" in text
