"""MAPPING: pairs of classes, as users type them."""

import re
from collections.abc import Mapping
from typing import Any

from ..core.errors import HsiError

ClassMapping = str | Mapping[Any, Any]


def read_mapping(mapping: ClassMapping) -> list[tuple[str, str]]:
    """Each old name or id with its new one, which is empty for no class."""
    if not isinstance(mapping, str):
        return [(str(old), "" if new is None else str(new)) for old, new in mapping.items()]
    pairs = []
    for line in filter(str.strip, re.split(r"[;\n]", mapping)):
        # A name may have a comma in it, so commas part only what cannot be a single pair.
        for text in filter(str.strip, line.split(",") if line.count("=") > 1 else [line]):
            old, sign, new = text.partition("=")
            if not (sign and old.strip()) or "=" in new:
                raise HsiError(
                    f"MAPPING cannot be read at “{text.strip()}”: write pairs of names or ids, as "
                    "in “Oak=Forest; Pine=Forest; 3=Water”."
                )
            pairs.append((old.strip(), new.strip()))
    return pairs
