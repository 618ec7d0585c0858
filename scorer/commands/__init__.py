"""The command line. Only this package prints, exits, or spells an option as a flag."""

from typing import TYPE_CHECKING

from scorer.runtime.exports import on_demand

if TYPE_CHECKING:
    from scorer.commands import data_options, guard, output, program
    from scorer.commands.main import COMMANDS
    from scorer.commands.startup import run_program
    from scorer.commands.tally import Tally
else:
    __getattr__ = on_demand(
        __name__, "startup", "main", "tally", "data_options", "guard", "output", "program"
    )

__all__ = ["COMMANDS", "Tally", "data_options", "guard", "output", "program", "run_program"]
