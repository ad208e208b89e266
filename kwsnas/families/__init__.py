"""Network families. Any `Family` in a file of this folder is one, with no list to add it to."""

import importlib
import operator
import pkgutil
from functools import reduce
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from kwsnas.families.family import Family

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

FAMILIES = {name: kind for kind in Family.__subclasses__() for name in kind.names()}

if TYPE_CHECKING:
    Network = Family
else:
    Network = Annotated[reduce(operator.or_, FAMILIES.values()), Field(discriminator="family")]

__all__ = ["FAMILIES", "Family", "Network"]
