"""Gives generated files another name in place of `kws`, so that two models fit in one image."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from kwsnas.codegen.reserved import why_reserved
from kwsnas.errors import InputError

DEFAULT = "kws"
_LONGEST = 32

_NAME = re.compile(r"kws(?![a-z0-9])|KWS(?![A-Z0-9])")  # not "kwsnas"
_NAME_IN_C = re.compile(r"\b(kws(?=_|\.[ch]\b)|KWS(?=_))|(?<=-D)KWS(?=_)")  # not the variable `kws`
_SETTINGS = re.compile(r"src/(\w+)_settings\.c")
_C_TOKEN = re.compile(
    r"""(?P<words>^[ \t]*\#[ \t]*(?:include|error)\b[^\n]*|/\*.*?\*/|//[^\n]*
        |__has_include\([^)]*\))
    |(?P<literal>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')
    |(?P<identifier>\w+)""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_MARKDOWN_TOKEN = re.compile(r"\\.|(?P<code>^```.*?^```|`[^`]*`)", re.DOTALL | re.MULTILINE)
_C_SUFFIXES = (".c", ".h")


@dataclass(frozen=True)
class Prefix:
    """Everything is generated as `kws` and renamed last.

    Users' text is spared by where it stands: in a C string, or outside the code in Markdown.
    """

    name: str = DEFAULT

    @classmethod
    def parse(cls, text: str) -> "Prefix":
        """`wake_` is taken as `wake`."""
        name = text.removesuffix("_")
        if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
            problem = "it must be a C name: a letter, then letters, digits and underscores"
        elif "__" in f"{name}_":
            problem = "C++ reserves names with two underscores in a row"
        elif len(name) > _LONGEST:
            problem = f"it is longer than {_LONGEST} characters"
        elif name != DEFAULT and name.lower() == DEFAULT:
            problem = f"its macros would be those of the default, {DEFAULT}"
        elif name.lower().endswith("_pdm"):
            problem = f"its names are those of the PDM decimator of the prefix {name[:-4]}"
        elif reason := why_reserved(name):
            problem = reason
        else:
            return cls(name)
        raise _refusal(text, problem)

    @classmethod
    def of(cls, paths: Iterable[str]) -> "Prefix":
        """That of an export with these files."""
        return cls(next((found[1] for found in map(_SETTINGS.fullmatch, paths) if found), DEFAULT))

    def renamed(self, text: str) -> str:
        """A name, a path or a build file."""
        return _NAME.sub(self._spelled, text)

    def original(self, symbol: str) -> str:
        """As it was generated."""
        is_ours = symbol.startswith(f"{self.name}_")
        return DEFAULT + symbol.removeprefix(self.name) if is_ours else symbol

    def source(self, text: str) -> str:
        """C. Strings stay as they are."""
        return _C_TOKEN.sub(
            lambda token: token["literal"] or _NAME_IN_C.sub(self._spelled, token[0]), text
        )

    def files(self, files: Mapping[str, str]) -> dict[str, str]:
        """Text by path. Refuses a prefix that would give two things in them one name."""
        if self.name == DEFAULT:
            return dict(files)
        self._refuse_clashes(files)
        return {self.renamed(path): self._text(path, text) for path, text in files.items()}

    def _text(self, path: str, text: str) -> str:
        if path.endswith(_C_SUFFIXES):
            return self.source(text)
        if path.endswith(".md"):
            return _MARKDOWN_TOKEN.sub(
                lambda token: self.renamed(token[0]) if token["code"] else token[0], text
            )
        return self.renamed(text)

    def _spelled(self, found: re.Match[str]) -> str:
        return self.name.upper() if found[0].isupper() else self.name

    def _refuse_clashes(self, files: Mapping[str, str]) -> None:
        sources = [path for path in files if path.endswith(_C_SUFFIXES)]
        identifiers = {
            token["identifier"] for path in sources for token in _C_TOKEN.finditer(files[path])
        }
        file_names = {PurePosixPath(path).name for path in sources}
        taken = {name for name in identifiers if name} | file_names
        ours = {name for name in taken if _NAME_IN_C.match(name)}
        # Some file systems take no notice of case.
        made = {self.renamed(n).lower() if n in file_names else self.renamed(n) for n in ours}
        if clashes := sorted(made & (taken - ours)):
            raise _refusal(self.name, f"the export already has a {clashes[0]}")


UNCHANGED = Prefix()


def _refusal(name: str, problem: str) -> InputError:
    return InputError(f"{name!r} cannot be the prefix: {problem}. Choose another, such as wake.")
