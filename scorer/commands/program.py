"""What all commands share: messages on stderr, errors as exit codes, and common options."""

import logging
import sys
import time
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar, cast

import click

from scorer.commands.exits import EXIT_OF, Exit
from scorer.core.errors import Message, SigError
from scorer.runtime.progress import progress_log
from scorer.runtime.text import printable

Command = TypeVar("Command", bound=Callable[..., Any])

_RENAMED = {
    "penalty": "--lambda",
    "limits": "--limit",
    "accessions": "--accession",
    "panel": "--features",
    "gene_map": "--map",
    "second_scale": "--scale-b",
    "second_normalize": "--normalize-b",
}

PATH = click.Path(path_type=Path, readable=False)

signature_argument = click.argument("signature_file", metavar="SIG", type=PATH)
output_option = click.option("-o", "--output", type=PATH, help="Write here, not to stdout.")
force_option = click.option(
    "--force", is_flag=True, help="Replace a file that is not this command's own output."
)
digest_option = click.option(
    "--expect-digest", metavar="D", help="Refuse a signature with any other digest."
)


def format_option(*formats: str) -> Callable[[Command], Command]:
    choice = click.Choice(formats, case_sensitive=False)
    return click.option(
        "--format",
        "style",
        type=choice,
        default=formats[0],
        show_default=True,
        help="How to print.",
    )


def table_format_option(*others: str) -> Callable[[Command], Command]:
    choice = click.Choice(["table", "tsv", "csv", *others], case_sensitive=False)
    return click.option(
        "--format",
        "style",
        type=choice,
        help="Default: a table on a terminal; else by the ending of -o, or TSV.",
    )


def flag(keyword: str) -> str:
    """How a command spells an option of the Python call."""
    return _RENAMED.get(keyword) or "--" + keyword.replace("_", "-")


def input_files() -> list[Path]:
    """Every file that the running command is to read, so that its output can replace none."""
    files = []
    for name, value in click.get_current_context().params.items():
        if name not in ("output", "report", "match_log", "each", "held_out", "svg"):
            values = value if isinstance(value, tuple) else [value]
            files += [one for one in values if isinstance(one, Path)]
    return files


def say(message: str) -> None:
    click.echo(printable(message), err=True)


class _Messages(logging.Handler):
    """Prints messages, and the progress of work that lasts: a bar on a terminal, else lines."""

    def __init__(self) -> None:
        super().__init__()
        self.terminal = sys.stderr.isatty()
        self.pause = 0.1 if self.terminal else 10.0
        self.due = time.monotonic() + (1 if self.terminal else 4)
        self.bar = ""

    def emit(self, record: logging.LogRecord) -> None:
        if record.name != progress_log.name:
            self._draw("")
            parts = record.args if isinstance(record.args, tuple) else ()
            spelt = tuple(one.spelt(flag) if isinstance(one, Message) else one for one in parts)
            say(record.msg % spelt if spelt else record.getMessage())
            return
        _, done, total = cast(tuple[str, int, int], record.args)
        if done == total:
            self._draw("")
        elif time.monotonic() >= self.due:
            self.due = time.monotonic() + self.pause
            bar = f"[{'#' * (30 * done // total):<30}] {record.getMessage()}"
            (self._draw if self.terminal else say)(bar)

    def _draw(self, bar: str) -> None:
        if bar or self.bar:
            click.echo(f"\r{bar:<{len(self.bar)}}\r", err=True, nl=False)
        self.bar = bar

    def close(self) -> None:
        self._draw("")
        super().close()


class Program(click.Group):
    """Prints what the library logs, and turns its errors into one line and an exit code."""

    def __init__(self, modules: Mapping[str, str], **settings: Any) -> None:
        """A command is the namesake of its module, which is imported only if it is called."""
        settings["context_settings"] = {"help_option_names": ["-h", "--help"]}
        super().__init__(**settings)
        self.modules = modules

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if (module := self.modules.get(cmd_name)) is None:
            return None
        command: click.Command = getattr(import_module(module), module.rpartition(".")[2])
        return command

    def invoke(self, ctx: click.Context) -> Any:
        handler = _Messages()
        loggers = [logging.getLogger(package) for package in ("scorer", "sigfmt")]
        for logger in loggers:
            logger.setLevel(logging.DEBUG)
            logger.addHandler(handler)
        try:
            return super().invoke(ctx)
        except SigError as error:
            handler.close()
            say(f"error: {error.spelt(flag)} [{error.code}]")
            ctx.exit(EXIT_OF[type(error)])
        except MemoryError:
            handler.close()
            say("error: out of memory; give fewer samples at once, or more memory [out_of_memory]")
            ctx.exit(Exit.OUTPUT)
        except KeyboardInterrupt:
            handler.close()
            say("Interrupted.")
            ctx.exit(Exit.INTERRUPTED)
        except BrokenPipeError:
            ctx.exit(Exit.CLOSED_PIPE)
        finally:
            for logger in loggers:
                logger.removeHandler(handler)
