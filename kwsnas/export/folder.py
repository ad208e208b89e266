"""What an export records about itself, and reading it back."""

from functools import cached_property
from pathlib import Path

from kwsnas.codegen.benchmark import BENCHMARK_PREFIX
from kwsnas.codegen.prefix import Prefix
from kwsnas.cost.costs import Costs, Target
from kwsnas.cost.usage import Share
from kwsnas.device.firmware import LINKER_SCRIPT
from kwsnas.device.spotter import Spotter
from kwsnas.errors import InputError
from kwsnas.export.replacing import UNFINISHED
from kwsnas.graph.model import Model
from kwsnas.spec.model import Value
from kwsnas.study import weights
from kwsnas.study.records import DataSummary, Record

MANIFEST = "model/export.json"
WEIGHTS = "model/weights.safetensors"
IMAGE = "selftest.elf"
BENCHMARK_IMAGE = "benchmark.elf"


class Manifest(Value):
    target: Target
    data: DataSummary
    record: Record
    estimated: Costs
    breakdown: tuple[Share, ...]
    network_functions: tuple[str, ...]
    digests: dict[str, str]
    """The SHA-256 of every file as it was written, by which a user's edits are known."""

    @property
    def prefix(self) -> Prefix:
        return Prefix.of(self.digests)


def read_manifest(folder: Path) -> Manifest | None:
    path = folder / MANIFEST
    return weights.unstamped(Manifest, path.read_bytes(), path) if path.is_file() else None


class Export:
    def __init__(self, folder: Path) -> None:
        if (folder / UNFINISHED).exists():
            raise InputError(f"The export to {folder} was cut short. Export again to finish it.")
        if not (manifest := read_manifest(folder)):
            reason = f"it has no {MANIFEST}" if folder.exists() else "there is no such folder"
            raise InputError(f"{folder} is not an export: {reason}.")
        self.folder, self.manifest, self.prefix = folder, manifest, manifest.prefix
        self.graph = self.manifest.record.candidate.graph

    @cached_property
    def model(self) -> Model:
        parameters = weights.read_parameters(self.graph, self.folder / WEIGHTS)
        return Model(
            self.graph, parameters, self.manifest.data.labels, self.manifest.record.detector
        )

    def read(self, path: str) -> bytes:
        try:
            return (self.folder / path).read_bytes()
        except OSError as error:
            raise InputError(f"Cannot read {self.folder / path}: {error.strerror}.") from None

    def sources(self, *folders: str) -> dict[str, str]:
        """The C and the linker script as they stand now, edits included. Not the benchmark."""
        return {
            path: self.read(path).decode(errors="replace")
            for path in self.manifest.digests
            if path.startswith(folders)
            and path.endswith((".c", ".h", LINKER_SCRIPT))
            and not path.startswith(BENCHMARK_PREFIX)
        }

    def spotter(self) -> Spotter:
        return Spotter(self.sources("include/", "src/"), self.graph)
