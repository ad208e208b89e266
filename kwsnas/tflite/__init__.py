"""An export for another runtime: the network as .tflite, the front end and detector as C."""

from kwsnas.tflite.agreement import Agreement
from kwsnas.tflite.writer import Converted, write_tflite

__all__ = ["Agreement", "Converted", "write_tflite"]
