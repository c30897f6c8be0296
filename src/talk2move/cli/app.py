"""The `talk2move` command. Commands import the library when they run, so that help and refusals are quick."""

import os
import sys

import typer

from talk2move.cli import data, edit, judge, pages, process, tabletop, training
from talk2move.errors import Talk2MoveError

app = typer.Typer(
    help="Move, rotate and resize objects in photos by describing the change.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (edit, judge, data, training, tabletop, pages):
    app.add_typer(module.commands)


def main() -> None:
    for library in ("TRANSFORMERS", "DIFFUSERS", "HF_HUB"):
        os.environ.setdefault(f"{library}_VERBOSITY", "error")
    match sys.argv[1:2]:  # here and not in the commands, which another program may call in its own process
        case ["eval" | "data"]:
            process.keep_memory_level()
        case ["train" | "grpo"]:
            process.reuse_memory()
    try:
        with process.little_collecting():
            app()
    except (Talk2MoveError, OSError) as error:
        print(f"talk2move: {error}", file=sys.stderr)
        sys.exit(2)
