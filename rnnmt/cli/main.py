"""The `rnnmt` command, and the one place where errors become a line and an exit code."""

import gc
import logging
import os
import signal
import sys
from typing import Annotated, NoReturn

import typer

import rnnmt
from rnnmt.cli import align, filters, info, preprocess, rescore, score, train, translate
from rnnmt.cli.flags import switch
from rnnmt.cli.output import Notes, note
from rnnmt.errors import RnnmtError
from rnnmt.machine import keep_freed_memory, limit_cached_kernels

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    preprocess.preprocess,
    train.train,
    translate.translate,
    score.score,
    align.align,
    rescore.rescore,
    info.info,
):
    app.command()(command)
app.command(rich_help_panel="Filters")(filters.tokenize)
app.command(rich_help_panel="Filters")(filters.detokenize)
app.add_typer(filters.bpe, name="bpe", rich_help_panel="Filters")


@app.callback(invoke_without_command=True)
def root(
    context: typer.Context,
    version: Annotated[bool, switch("--version", "Show the version.")] = False,
) -> None:
    """Recurrent neural machine translation: preprocess, train, translate, score, align."""
    if version or not context.invoked_subcommand:
        print(f"rnnmt {rnnmt.__version__}" if version else context.get_help())
        raise typer.Exit


def run(arguments: list[str]) -> int:
    """Carry out a command line, and return its exit code."""
    logger, handler = logging.getLogger("rnnmt"), Notes()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        code = app(arguments, prog_name="rnnmt", standalone_mode=False) or 0
        sys.stdout.flush()
        return code
    except RnnmtError as error:
        message, code = str(error), error.exit_code
    except typer.TyperException as error:
        message, code = " ".join(error.format_message().split()), error.exit_code
    except BrokenPipeError:
        return 0
    except OSError as error:
        message, code = f"{error.filename or 'cannot write'}: {error.strerror or error}", 1
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "memory" not in str(error).lower():
            raise
        message, code = "out of memory: use a smaller model, batch or beam", 1
    except KeyboardInterrupt:
        return 130
    except SystemExit as stop:
        return 0 if isinstance(stop.__context__, BrokenPipeError) else int(stop.code or 0)  # from typer
    finally:
        logger.removeHandler(handler)
    note(f"error: {message}")
    return code


def main() -> NoReturn:
    signal.signal(
        signal.SIGTERM, lambda number, _: sys.exit(128 + number)
    )  # so that partial files are removed
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")  # type: ignore[union-attr]
    sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    keep_freed_memory()
    limit_cached_kernels()
    gc.set_threshold(200_000)  # by default, collections take a sixth of the time to import torch
    # All is flushed. Tearing torch down takes a third of a second, and a thread may still be reading stdin.
    os._exit(run(sys.argv[1:]))
