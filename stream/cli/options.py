"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Config = Annotated[Path, typer.Argument(metavar="CONFIG", help="A TOML file that describes a graph.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NODE.OPTION=VALUE", help="Change an option of the config. May repeat."),
]
Realtime = Annotated[bool, typer.Option("--realtime", help="Play files at their own speed.")]
Duration = Annotated[
    float | None, typer.Option("--duration", metavar="SECONDS", help="Stop after this much input.")
]
ShowTiming = Annotated[bool, typer.Option("--timing", help="Show how long each node took to compute.")]
