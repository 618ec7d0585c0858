"""The consistency experiment on one page, with the figures of Kostka and Spang (2008)."""

from dataclasses import replace

from sigfmt.experiment import Consistency
from sigfmt.reports.charts import Axis, agreement_plot
from sigfmt.reports.page import render


def consistency_report(result: Consistency) -> str:
    """The HTML of a page on what `consistency` found.

    Parameters
    ----------
    result : Consistency

    Examples
    --------
    >>> result = sigfmt.consistency(X, y, features=genes, scale="log2", method="pam", draws=5)
    >>> html = sigfmt.consistency_report(result)
    """
    x = Axis.around("Normalised with the study", result.scores, 0)
    ways = []
    named = {"By value": result.by_value, "By reference": result.by_reference}
    for at, (name, agreement) in enumerate(named.items(), 1):
        if agreement:
            scores, changed = result.scores[:, [0, at]].T, result.changed[:, at]
            plot = agreement_plot(x, replace(x, title=name), scores[0], scores[1], changed, (0,))
            ways.append((name, agreement, plot))
    return render("consistency", result=result, ways=ways)
