"""Hardware profiles, limits, units and the reading of YAML.

It imports none of its modules, so that the command line gets `units` without waiting for pydantic.
"""
