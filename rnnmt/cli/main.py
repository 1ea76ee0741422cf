"""The `rnnmt` command, and the one place where errors become a line and an exit code."""

import io
import logging
import sys
from typing import Annotated

import typer

import rnnmt
from rnnmt.cli import align, export, filters, info, preprocess, rescore, score, serve, train, translate
from rnnmt.cli.flags import switch
from rnnmt.cli.output import Notes, note
from rnnmt.errors import RnnmtError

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
    export.export,
    serve.serve,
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


class _Closed(io.TextIOBase):
    """A stdout that was closed matters only to a command that has something to write there."""

    def write(self, text: str) -> int:
        raise RnnmtError("stdout is closed: redirect it to a file, or to /dev/null")


def _is_out_of_memory(error: Exception) -> bool:
    """torch has a type for it on a GPU, and on the CPU and MPS only its allocator's words."""
    words = ("DefaultCPUAllocator: ", "MPS backend out of memory", "std::bad_alloc")
    own_type = isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError"
    return own_type or any(each in str(error) for each in words)


def run(arguments: list[str]) -> int:
    """Carry out a command line, and return its exit code."""
    logger, handler = logging.getLogger("rnnmt"), Notes()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        if sys.stdout is None:
            sys.stdout = _Closed()
        code = app(arguments, prog_name="rnnmt", standalone_mode=False) or 0
        sys.stdout.flush()
        return code
    except RnnmtError as error:
        message, code = str(error), error.exit_code
    except typer.TyperException as error:
        message, code = " ".join(error.format_message().split()), error.exit_code
    except BrokenPipeError:  # of stdout: `note` keeps stderr's to itself
        return 0
    except OSError as error:
        message, code = f"{error.filename or 'cannot write'}: {error.strerror or error}", 1
    except (MemoryError, RuntimeError) as error:
        if not _is_out_of_memory(error):
            raise
        flags = "--batch-tokens or --hidden-size" if arguments[:1] == ["train"] else "--batch-size or --beam"
        message, code = f"out of memory: lower {flags}", 1
    except ModuleNotFoundError as error:  # after the small install
        package = (error.name or "").partition(".")[0]
        message, code = f"this needs {package}, which is not installed: run `pip install {package}`", 1
    except KeyboardInterrupt:
        return 130
    except SystemExit as stop:
        return 0 if isinstance(stop.__context__, BrokenPipeError) else int(stop.code or 0)  # from typer
    finally:
        logger.removeHandler(handler)
    note(f"error: {message}")
    return code
