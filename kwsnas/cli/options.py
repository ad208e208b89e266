"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

StudyFolder = Annotated[Path, typer.Argument(metavar="STUDY", help="The --out folder of a search.")]
ExportFolder = Annotated[
    Path, typer.Argument(metavar="EXPORT", help="The --out folder of an export.")
]
CANDIDATE = typer.Argument(
    metavar="CANDIDATE.yaml", help="One design: a file, or a shipped one by name."
)
CandidateFile = Annotated[str, CANDIDATE]
TargetName = Annotated[
    str, typer.Option("--target", metavar="NAME|FILE", help="A hardware profile.")
]
OtherTarget = Annotated[
    str | None,
    typer.Option("--target", metavar="NAME|FILE", help="Another chip than the study's."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]

Data = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="DIR",
        help="A folder a word, a CSV manifest, or speech-commands; may be repeated. "
        "Default: bundled synthetic voices.",
    ),
]
Keywords = Annotated[
    str | None,
    typer.Option(metavar="yes,no", help="Other words become 'unknown'. Default: every word."),
]
Speech = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Long audio without keywords, or librispeech.")
]
Noise = Annotated[Path | None, typer.Option(metavar="DIR", help="Background noise to mix in.")]


def quantity(example: str, text: str) -> Any:
    """An option whose value has a unit."""
    return typer.Option(metavar=example, help=text)
