"""How well scores and risk groups foretell survival. `outcomes` are samples x (time, event).

SciPy has Kaplan and Meier's curve, but no Cox model, and a log-rank test only for two groups.
"""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from scorer.parts import Floats, Indices, Mask
from sigfmt.stats.figures.estimates import Figure, Figures, chance, either_side, figure, maximised
from sigfmt.stats.metrics import concordance_with_error


def of_ranking(scores: Floats, outcomes: Floats, weights: Floats, strata: Indices) -> Figures:
    value, error = concordance_with_error(scores, outcomes, weights, strata)
    ends = chance(value, error, weights.sum()) if error > 1e-12 else None
    return {"concordance": figure(value if np.isfinite(error) else np.nan, ends, weights.sum())}


def hazard_ratios(design: Floats, outcomes: Floats, strata: Indices) -> list[Figure | None]:
    """Of each column of the `design`, by Cox's model with Efron's rule for ties."""
    design = design - design.mean(axis=0)
    squares = (design[:, :, None] * design[:, None]).reshape(len(design), -1)
    powers, count = np.column_stack([np.ones(len(design)), design, squares]), design.shape[1]

    def derivatives(coefficients: Floats) -> tuple[Floats, Floats]:
        terms, parts = powers * np.exp(design @ coefficients)[:, None], []
        for at_risk, dying, deaths in _risk_sets(terms, outcomes, strata):
            # Of those who die together, a further share has left the risk set at each turn.
            turns = np.arange(deaths.sum()) - (deaths.cumsum() - deaths).repeat(deaths)
            gone = (turns / deaths.repeat(deaths))[:, None]
            parts.append(at_risk.repeat(deaths, axis=0) - gone * dying.repeat(deaths, axis=0))
        moments = (sums := np.vstack(parts))[:, 1:] / sums[:, :1]
        means, seconds = moments[:, :count], moments[:, count:].sum(axis=0).reshape(count, count)
        return outcomes[:, 1] @ design - means.sum(axis=0), seconds - means.T @ means

    fitted = zip(*maximised(derivatives, count), strict=True)
    return [
        figure(np.exp(one), np.exp(either_side(one, error)), len(design)) for one, error in fitted
    ]


def log_rank(members: Mask, outcomes: Floats, strata: Indices) -> Figures:
    """Of samples x groups."""
    from scipy.special import chdtrc

    excess, variance = np.zeros(members.shape[1]), np.zeros((members.shape[1],) * 2)
    for at_risk, dying, deaths in _risk_sets(members.astype(float), outcomes, strata):
        everyone = at_risk.sum(axis=1)
        shares = at_risk / everyone[:, None]
        spread = deaths * (everyone - deaths) / np.maximum(everyone - 1, 1)
        excess += dying.sum(axis=0) - deaths @ shares
        variance += np.diag(spread @ shares) - shares.T * spread @ shares
    if not (freedom := np.linalg.matrix_rank(variance, 1e-9)):
        return {}
    statistic = float(excess @ np.linalg.pinv(variance, 1e-9) @ excess)
    return {
        "log_rank_chi_square": figure(statistic, None, len(members)),
        "log_rank_p": figure(chdtrc(freedom, statistic), None, len(members)),
    }


def _risk_sets(
    terms: Floats, outcomes: Floats, strata: Indices
) -> Iterator[tuple[Floats, Floats, Indices]]:
    """In each stratum, by time: the `terms` summed over those at risk and the dying; the deaths."""
    for stratum in np.unique(strata):
        own = np.flatnonzero(strata == stratum)
        own = own[outcomes[own, 0].argsort()]
        starts, died = np.unique(outcomes[own, 0], return_index=True)[1], outcomes[own, 1]
        at_risk = np.add.reduceat(terms[own], starts)[::-1].cumsum(axis=0)[::-1]
        dying = np.add.reduceat(terms[own] * died[:, None], starts)
        yield at_risk, dying, np.add.reduceat(died, starts).astype(np.intp)


def kaplan_meier(outcomes: Floats) -> Any:
    """SciPy's survival function."""
    from scipy.stats import CensoredData, ecdf

    return ecdf(CensoredData.right_censored(outcomes[:, 0], outcomes[:, 1] == 0)).sf


def observed(outcomes: Floats, times: Sequence[float]) -> list[Figure | None]:
    """The survival to each time, unless nobody was followed that far."""
    curve = kaplan_meier(outcomes)
    with warnings.catch_warnings(action="ignore"):  # there is no interval at 0 and 1
        band = curve.confidence_interval(method="log-log")
    ends = np.array([band.low.evaluate(times), band.high.evaluate(times)]).T
    return [
        figure(value, own if 0 < value < 1 else None, len(outcomes))
        if time <= outcomes[:, 0].max() or value == 0
        else None
        for time, value, own in zip(times, curve.evaluate(times), ends, strict=True)
    ]
