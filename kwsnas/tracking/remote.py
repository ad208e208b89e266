"""The tracking server that MLFLOW_TRACKING_URI names, and how to speak of it without secrets."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from kwsnas.errors import JobError
from kwsnas.tracking.causes import first_cause
from kwsnas.tracking.layout import DATABASE

_SQLITE = "sqlite:///"


@dataclass(frozen=True)
class Remote:
    uri: str = field(repr=False)

    @classmethod
    def from_environment(cls, study_folder: Path) -> "Remote | None":
        """None also where the variable names the study's own database, as for a user's script."""
        remote = cls(os.environ.get("MLFLOW_TRACKING_URI", "").strip())
        own = os.path.realpath(study_folder / DATABASE)
        is_own = remote.is_a_file and os.path.realpath(remote.uri.removeprefix(_SQLITE)) == own
        return remote if remote.uri and not is_own else None

    @property
    def is_a_file(self) -> bool:
        return self.uri.startswith(_SQLITE)

    def __str__(self) -> str:
        """Without user, password and query, even if their punctuation was not escaped."""
        scheme = match[0] if (match := re.match(r"[\w+]+://", self.uri)) else ""
        before, _, place = self.uri.removeprefix(scheme).rpartition("@")
        # After a question mark, an @ may be in the password or in the query.
        return scheme + ("..." if "?" in before else re.split(r"[?#;]", place)[0])

    @contextmanager
    def explained_failures(self, job: str = "send the runs to") -> Iterator[None]:
        try:
            yield
        except Exception as error:  # each kind of store has a client with errors of its own
            # Not chained: a traceback would show the URI.
            raise JobError(f"Cannot {job} {self}: {self._cause(error)}.") from None

    def _cause(self, error: BaseException) -> str:
        first = first_cause(error)
        if isinstance(first, TimeoutError):
            return "it does not answer"
        if isinstance(first, OSError) and first.strerror:
            return first.strerror
        if isinstance(error, JobError | ImportError) or not self._has_secrets():
            return str(error).partition("\n")[0][:200].rstrip(".") or type(error).__name__
        # A library's message may quote them, in any encoding.
        return str(getattr(error, "error_code", type(error).__name__))

    def _has_secrets(self) -> bool:
        secret = re.compile(r"(MLFLOW|DATABRICKS)_.*(TOKEN|PASSWORD|SECRET)")
        return str(self) != self.uri or any(map(secret.match, os.environ))
