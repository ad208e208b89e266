"""The example application of an export."""

from kwsnas.codegen.library import Library
from kwsnas.spec.profile import HardwareProfile


def example_files(library: Library, profile: HardwareProfile) -> dict[str, str]:
    return {}
