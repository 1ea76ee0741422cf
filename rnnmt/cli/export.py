from pathlib import Path
from typing import Annotated

import typer

from rnnmt.cli.flags import switch
from rnnmt.cli.output import note


def export(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A trained model.")],
    output: Annotated[Path, typer.Argument(metavar="OUT", help="Folder to write.")],
    force: Annotated[bool, switch("--force", "Replace a model that is there.")] = False,
) -> None:
    """Write a small copy of a model that can only translate, and needs no PyTorch."""
    from rnnmt.translate.export import export

    note(f"Wrote {output}: {export(model, output, force=force) / 1e6:.1f} MB.")
