"""A chain in words, from the file's own numbers and not from what its author says of them."""

from collections.abc import Iterator, Sequence

from scorer.core.chain import Affine, Chain, Curve, Rank
from scorer.core.store import Json


def formula(model: Chain, features: Sequence[str]) -> Iterator[str]:
    """A line for each value or set of values, which are called v1, v2 and so on."""
    names = list(features)
    for operation in model.operations:
        given, first = [names[at] for at in operation.members], len(names) - len(features) + 1
        own = [f"v{first + at}" for at in range(operation.outputs(len(names)))]
        if isinstance(operation, Affine):
            yield from map("{} = {}".format, own, _sums(operation, given))
        else:
            if isinstance(operation, Curve):
                what = f"[{_curve(operation)}] of"
            elif isinstance(operation, Rank):
                what = "the ranks of"
            else:
                what = f"{'centred and ' * operation.centred}scaled to unit length:"
            made = own[0] if len(own) == 1 else f"{own[0]} to {own[-1]}"
            yield f"{made} = {what} {', '.join(given)}"
        names += own
    for name, at in zip(model.names, model.results, strict=True):
        yield f"{name} = {names[at]}"


def zones(names: Sequence[str], cutoffs: Sequence[float], ties: Sequence[str]) -> str:
    """As in `low <= 0 < high`."""
    text = names[0]
    for at, cutoff in enumerate(cutoffs):
        before, after = ("<", "<=") if ties and ties[at] == "above" else ("<=", "<")
        text += f" {before} {cutoff:.15g} {after} {names[at + 1]}"
    return text


def _sums(operation: Affine, given: Sequence[str]) -> Iterator[str]:
    note = f" (by the cohort's {operation.cohort})" if operation.cohort else ""
    ends = operation.sizes.cumsum()
    for start, end, constant in zip(ends - operation.sizes, ends, operation.constants, strict=True):
        yield (
            _sum(list(zip(operation.factors[start:end], given[start:end], strict=True)), constant)
            + note
        )


def _sum(terms: Sequence[tuple[float, str]], constant: float) -> str:
    texts = [
        f"{'-' if factor < 0 else '+'} {f'{abs(factor):.10g} ' * bool(abs(factor) != 1)}{name}"
        for factor, name in terms
        if factor
    ]
    if constant or not texts:
        texts.append(f"{'-' if constant < 0 else '+'} {abs(constant):.10g}")
    return " ".join(texts).removeprefix("+ ")


def _curve(operation: Curve) -> str:
    def piece(one: Json) -> str:
        bent = "x" if one["function"] == "identity" else f"{one['function']}(x)"
        return _sum([(one["factor"], bent)], one["constant"])

    ties = operation.ties or ["below"] * len(operation.breaks)
    ends = [
        f" if x {'<' if tie == 'above' else '<='} {end:.15g}, else "
        for end, tie in zip(operation.breaks, ties, strict=True)
    ]
    return "".join(map("{}{}".format, map(piece, operation.pieces), [*ends, ""]))
