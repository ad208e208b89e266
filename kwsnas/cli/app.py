"""Gathers the commands, and turns failures into a message and an exit status."""

import io
import logging
import os
import signal
import sys
from typing import Annotated, NoReturn

import typer

from kwsnas import progress
from kwsnas.cli import boards, designing, exports, recordings, shipped, studies, tflite
from kwsnas.cli.groups import spread
from kwsnas.errors import InputError, JobError

# --data may be repeated, so people repeat these too, and all but the last would be dropped.
_ONLY_ONCE = {
    **dict.fromkeys(["--speech", "--noise", "--false-wakes"], "Put all of it below one folder"),
    **dict.fromkeys(["--keywords", "--objectives"], "Separate them with commas"),
}

app = typer.Typer(
    help="Find the best keyword spotter for a microcontroller, and export it as C.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in (
    designing.demo,
    designing.search,
    studies.front,
    studies.ui,
    studies.sync,
    studies.export,
    exports.verify,
    exports.evaluate,
    exports.detect,
    tflite.tflite,
    boards.calibrate,
    designing.estimate,
    designing.train,
    recordings.data,
    recordings.synth,
    shipped.targets,
    shipped.spaces,
):
    app.command()(spread(_command))


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"kwsnas {version('kwsnas')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show it and exit.")
    ] = False,
) -> None:
    pass


class _Notes(logging.Handler):
    """Prints through the progress bar's console, so that the two do not garble each other."""

    def emit(self, record: logging.LogRecord) -> None:
        style = "yellow" if record.levelno >= logging.WARNING else None
        progress.console.print(record.getMessage(), style=style)


def main() -> None:
    log = logging.getLogger("kwsnas")
    log.handlers, log.propagate = [_Notes()], False
    log.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label may not fit the locale
    # Its threads would spin on the cores that trials need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _refuse_repeats(sys.argv[1:])
        app(prog_name="kwsnas")
    except InputError as error:
        _fail(str(error), 2)
    except JobError as error:
        _fail(str(error), 1)
    except (
        NotADirectoryError,
        IsADirectoryError,
        FileExistsError,
        FileNotFoundError,
        PermissionError,
    ) as error:
        _fail(f"{error.filename}: {error.strerror}.", 2)
    except OSError as error:
        _fail(f"{error}.", 1)


def _refuse_repeats(arguments: list[str]) -> None:
    names = [argument.partition("=")[0] for argument in arguments]
    for name, remedy in _ONLY_ONCE.items():
        if names.count(name) > 1:
            raise InputError(f"{name} may be given only once. {remedy}.")


def _fail(message: str, status: int) -> NoReturn:
    progress.console.print(f"Error: {message}", style="red")
    sys.exit(status)
