"""Which recordings are of made-up voices, and which of those may only train."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from kwsnas.data.catalogue import SYNTHETIC_MARKER, UNKNOWN, Recording
from kwsnas.data.files import plain

_ASIDE = "(synthetic) "


def mark(clips: Sequence[Recording]) -> None:
    """A marker covers its folder, whether that is given, linked to or named in a manifest."""

    @cache
    def marked(top: Path, below: str) -> bool:
        folder = (top / below).resolve()
        return any((one / SYNTHETIC_MARKER).is_file() for one in (top, folder, *folder.parents))

    for clip in clips:
        clip.synthetic = marked(clip.folder, clip.name.rpartition("/")[0])


def set_aside(
    clips: Sequence[Recording], keywords: Sequence[str]
) -> tuple[list[Recording], list[Recording]]:
    """The clips to split, and the synthetic ones that real recordings keep out of the scores."""
    real = {clip.label for clip in clips if not clip.synthetic}.intersection(keywords)
    keys = {plain(keyword) for keyword in keywords}
    to_split, aside = [], []
    for clip in clips:
        folders = clip.name.split("/")[:-1]
        if clip.synthetic and clip.label == UNKNOWN and folders and plain(folders[-1]) in keys:
            continue  # a near miss of one phrase that is itself a keyword
        if clip.synthetic and real and (clip.label in real or clip.label not in keywords):
            # A voice may have a person's name.
            clip.split, clip.speaker = "train", f"{_ASIDE}{clip.speaker}"
            aside.append(clip)
        else:
            to_split.append(clip)
    return to_split, aside


def is_aside(clip: Recording) -> bool:
    return clip.synthetic and clip.speaker.startswith(_ASIDE)
