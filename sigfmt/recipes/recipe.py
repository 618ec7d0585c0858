"""Reads a recipe whole."""

import re
import tomllib
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from scorer.analysis import ROUNDING
from scorer.parts import SCALES, Affine, Chain, Decision, InputError, Model, Scale, UsageError
from scorer.readers import numbered_lines, open_bytes
from sigfmt.data.limits import OF_WELLS, parse_limit, value_range
from sigfmt.data.weights import Weights, linear_weights
from sigfmt.recipes.entries import Entry, nearest
from sigfmt.recipes.examples import Example, read_example
from sigfmt.recipes.formula import Formula
from sigfmt.recipes.outputs import read_outputs

MAX_BYTES = 2**24
MAX_EXAMPLES, MAX_OPERATIONS, MAX_OUTPUTS = 32, 128, 64  # the format's
_LISTS = ("authors", "accessions")
_ABOUT = ("name", "intended_use", "citation", "licence", "organism", "specimen", "time_unit", "doi")
_PLATFORM = ("platform", "id_namespace", "annotation", "value_unit")
_KEYS = (
    *_ABOUT, *_LISTS, *_PLATFORM, "scale", "range", "pseudocount", "max_missing",
    "limits", "aliases", "formula", "output", "example",
)  # fmt: skip


@dataclass(frozen=True)
class Recipe:
    about: dict[str, Any]
    options: dict[str, Any]  # as a user could give them
    scale: Scale
    features: tuple[str, ...]
    aliases: dict[str, list[str]]
    model: Model  # on those features, in log2
    adjustment: str | None
    decision: Decision
    examples: list[Example]


def read_recipe(path: Path) -> Recipe:
    top = Entry(_parsed(path), "", path.parent)
    keys, scale = top.table(_KEYS), SCALES[top["scale"].choice(SCALES)]
    formula = Formula(top["formula"], logged=not scale.additive)
    outputs = read_outputs(top["output"], formula.names)
    formula.require_all_used()
    chain = formula.links.chain(outputs.places, outputs.units, 1 / scale.log2_per_unit)
    features = tuple(formula.links.features)
    given = keys["example"].items() if "example" in keys else []
    for what, count, most in (
        ("examples", len(given), MAX_EXAMPLES),
        ("outputs", len(chain.names), MAX_OUTPUTS),
    ):
        if count > most:
            raise top.fault(f"there are {count} {what}, and the limit is {most}; give fewer")
    examples = [read_example(one, features, outputs) for one in given]
    about: dict[str, Any] = {key: keys[key].text() for key in _ABOUT if key in keys}
    about |= {key: keys[key].texts() for key in _LISTS if key in keys}
    options, aliases = _options(top, scale, chain), _aliases(top, features)
    if ends := value_range(map(parse_limit, options["limits"])) or (scale.absolute and (0, 1)):
        for example in examples:
            example.require_within(ends[0], ends[1], features)
    model: Model = chain
    adjustment = None
    if weights := _as_weights(chain, features, balance=not (examples or scale.absolute)):
        features, model, adjustment = weights.features, weights.model, weights.adjustment
    elif len(chain.operations) > MAX_OPERATIONS:
        raise top["formula"].fault(f"this takes over {MAX_OPERATIONS} operations; merge some parts")
    return Recipe(
        about, options, scale, features, aliases, model, adjustment, outputs.decision, examples
    )


def _parsed(path: Path) -> dict[str, Any]:
    with open_bytes(path) as stream:
        lines, size = [], 0
        for _, line in numbered_lines(stream):
            lines.append(line)
            if (size := size + len(line) + 1) > MAX_BYTES:
                raise InputError(
                    "too_large", f"it is over {MAX_BYTES} bytes; put weights in a table"
                )
    try:
        return tomllib.loads("\n".join(lines), parse_float=Decimal)
    except (ValueError, RecursionError) as error:
        raise InputError(
            "bad_recipe", f"this is not valid TOML: {error!s:.120}; correct it there"
        ) from None


def _options(top: Entry, scale: Scale, chain: Chain) -> dict[str, Any]:
    options: dict[str, Any] = {"scale": scale.name, "limits": []}
    options |= {key: top[key].text() for key in _PLATFORM if key in top}
    for key in ("pseudocount", "max_missing"):
        if key in top:
            options[key] = top[key].number()
            if options[key] < 0 or (key == "pseudocount" and scale.additive):
                raise top[key].fault(f"{options[key]:g} does not suit {scale} values; omit it")
    if "range" in top:
        ends = [one.number() for one in top["range"].items()]
        if len(ends) != 2 or ends[0] >= ends[1]:
            raise top["range"].fault("give the lowest and the highest value, as in [0, 1]")
        options["limits"].append(f"{ends[0]!r} <= value <= {ends[1]!r}")
    for entry in top["limits"].items() if "limits" in top else ():
        try:
            limit = parse_limit(entry.text())
        except UsageError as error:
            raise entry.fault(error.spelt(str)) from None
        if limit.of in OF_WELLS and not scale.cycles:
            raise entry.fault(f"this needs Ct values, and the scale is {scale}; remove it")
        if limit.of == f"score_{chain.names[0]}" and len(chain.names) == 1:
            options["limits"].append(re.sub(r"\(.*\)", "", entry.text()))
            continue
        if limit.of.startswith("score") and limit.of not in chain.score_names:
            form = "score" if len(chain.names) == 1 else f"score({chain.names[-1]})"
            raise entry.fault(f"say which output this limits, as in {form} <= 100")
        options["limits"].append(entry.text())
    return options


def _aliases(top: Entry, features: tuple[str, ...]) -> dict[str, list[str]]:
    entries, taken = top["aliases"].by_name() if "aliases" in top else {}, set(features)
    for name, entry in entries.items():
        if name not in features:
            raise entry.fault(f"the formula has no such feature{nearest(name, features)}")
        if not taken.isdisjoint(entry.texts()):
            raise entry.fault("an alias is another feature's name or alias too; remove it")
        taken.update(entry.texts())
    return {name: entry.texts() for name, entry in entries.items()}


def _as_weights(chain: Chain, features: tuple[str, ...], *, balance: bool) -> Weights | None:
    """One weighted sum is a linear model, with which every command can work."""
    sums = [one for one in chain.operations if isinstance(one, Affine) and not one.cohort]
    if len(sums) < len(chain.operations) or len(chain.names) > 1:
        return None
    # From the last operation back, how much each value adds to the score.
    effects, offset = np.zeros(len(features) + sum(len(one.sizes) for one in sums)), 0.0
    effects[chain.results] = 1
    for one in reversed(sums):
        effects, own = effects[: -len(one.sizes)], effects[-len(one.sizes) :]
        offset += float(own @ one.constants)
        np.add.at(effects, one.members, own.repeat(one.sizes) * one.factors)
    printed = {
        name: Decimal(repr(one))
        for name, one in zip(features, effects.tolist(), strict=True)
        if one
    }
    if not printed:
        raise InputError("bad_recipe", "formula: the weights cancel out; correct them")
    # A recipe is exact, so its weights move only by what no printed answer could show.
    balance &= bool(abs(effects.sum()) <= ROUNDING * np.abs(effects).sum())
    weights = linear_weights(printed, offset, "a recipe", balance=balance)
    if not chain.units[0]:
        return weights
    return replace(weights, model=replace(weights.model, names=chain.names, units=chain.units))
