"""The options that say what the data is."""

import click

from scorer.commands.program import PATH, Command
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
_TABLE = (
    click.option("--column", help="The values to read, where a file has several: counts, tpm, ..."),
    click.option("--feature-column", metavar="COLUMN", help="The column of feature IDs."),
    click.option("--sample-column", metavar="COLUMN", help="The column of sample IDs."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option(
        "--decimal",
        type=click.Choice(["point", "comma"], case_sensitive=False),
        help="The decimal mark, if the numbers do not show it.",
    ),
)
gene_map = click.option(
    "--map", "gene_map", type=PATH, help="A table that takes the data's IDs to the signature's."
)


def table(command: Command) -> Command:
    """The options that say where in a table the data is."""
    for option in reversed(_TABLE):
        command = option(command)
    return command
