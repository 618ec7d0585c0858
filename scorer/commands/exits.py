"""The one table of exit codes."""

from enum import IntEnum

from scorer.core.errors import InputError, OutputError, SigError, SignatureError, UsageError


class Exit(IntEnum):
    DONE = 0
    OUTPUT = 1
    USAGE = 2
    SIGNATURE = 3
    INPUT = 4
    NO_CALL = 5
    # As a shell reports SIGINT and SIGPIPE.
    INTERRUPTED = 130
    CLOSED_PIPE = 141


EXIT_OF: dict[type[SigError], Exit] = {
    OutputError: Exit.OUTPUT,
    UsageError: Exit.USAGE,
    SignatureError: Exit.SIGNATURE,
    InputError: Exit.INPUT,
}
