"""Help in sections, for the commands that have too many options for one list."""

import click

# By title, the options in the order in which they are shown.
SECTIONS = {
    "Start with these": "scale labels target event output force",
    "The reference for a new platform": "bridge bridge-scale unlabelled assume-same-case-mix",
    "The weights": "reference select classes",
    "Reading the data": "column feature-column sample-column sheet decimal layout duplicates "
    "aliases map map-column map-rule",
    "Normalising": "normalize housekeeping pseudocount max-missing",
    "The labels": "id-column positive family times covariates weights balance study groups",
    "The model": "max-features features method alpha lambda rule threshold penalty-factors folds "
    "seed paired paired-scale paired-normalize",
    "The calls": "sensitivity specificity cutoffs calls confidence limit",
    "The figures": "by prevalence held-out",
    "What the file says of itself": "platform name intended-use author citation doi licence "
    "organism specimen accession id-namespace annotation value-unit time-unit",
}


class Sectioned(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [one for one in self.get_params(ctx) if isinstance(one, click.Option)]
        left = {max(one.opts, key=len).lstrip("-"): one for one in options}
        required = [name for name, one in left.items() if one.required]
        for title, names in SECTIONS.items():
            shown = [left.pop(name) for name in [*names.split(), *required] if name in left]
            _write(ctx, formatter, title, shown)
        _write(ctx, formatter, "Other options", list(left.values()))


def _write(
    ctx: click.Context, formatter: click.HelpFormatter, title: str, options: list[click.Option]
) -> None:
    if records := [record for one in options if (record := one.get_help_record(ctx))]:
        with formatter.section(title):
            formatter.write_dl(records)
