"""The base of every value that is read from YAML or stored as JSON."""

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    """Frozen and hashable; an unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Section(Value):
    """Part of a profile. It dumps with the keys of the file, so a dump is itself a valid file."""

    model_config = ConfigDict(serialize_by_alias=True, coerce_numbers_to_str=True)
