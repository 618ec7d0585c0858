"""The options that say what the data is."""

import click

from scorer.commands.program import PATH
from scorer.core.scales import SCALES

data = click.argument("data", nargs=-1, required=True, type=PATH)
scale = click.option(
    "--scale",
    type=click.Choice(SCALES, case_sensitive=False),
    help="The data's scale, if it is not the signature's.",
)
platform = click.option(
    "--platform", metavar="NAME", help="Assert that the data is from this platform."
)
covariates = click.option(
    "--covariates", type=PATH, help="A table of clinical values, with a row a sample."
)
samples = click.option(
    "--samples",
    type=PATH,
    metavar="SHEET",
    help="Each file's, column's or well's sample ID, run, role and covariates.",
)
column = click.option("--column", help="The values to read, if the signature does not say.")
gene_map = click.option(
    "--map", "gene_map", type=PATH, help="A table that takes the data's IDs to the signature's."
)
