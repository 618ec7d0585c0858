"""Turns the manifest's bytes into JSON that is valid under the schema."""

import json
import math
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators

from scorer.container.findings import MAX_FINDINGS, Findings
from scorer.core.errors import SignatureError
from scorer.core.store import Json

FORMAT = "sigfmt"
FORMAT_VERSION = 1
MAX_BYTES = 2**20
MAX_DEPTH = 32


@cache
def schema() -> Json:
    # The one source is in spec/. A wheel carries it beside this module.
    path = Path(__file__).with_name("signature.schema.json")
    if not path.exists():
        path = path.parents[2] / "spec" / path.name
    loaded: Json = json.loads(path.read_bytes())
    return loaded


def parse(raw: bytes) -> Json:
    """The manifest, with the schema's default for each optional field that it omits."""
    if len(raw) > MAX_BYTES:
        raise SignatureError("too_large", f"/manifest is over the limit of {MAX_BYTES} bytes")
    try:
        numbers: Json = {"parse_float": _finite, "parse_constant": _finite, "parse_int": _exact}
        manifest = json.loads(raw.decode("utf-8"), object_pairs_hook=_unique_keys, **numbers)
        _limit_depth(manifest)
    except RecursionError:
        raise SignatureError("bad_json", f"/manifest nests deeper than {MAX_DEPTH}") from None
    except ValueError as error:
        raise SignatureError("bad_json", f"/manifest is not valid JSON: {error}") from None

    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise SignatureError("not_a_signature", "/manifest does not describe a signature")
    if (version := manifest.get("format_version")) != FORMAT_VERSION:
        cause = f"format version {version!s:.20} is not known to this scorer, which reads version"
        raise SignatureError("unknown_version", f"{cause} {FORMAT_VERSION}; upgrade the scorer")
    findings = Findings()
    faults, defaults = validated(manifest)
    for fault in faults:
        where = "/".join(map(str, ["/manifest", *fault.absolute_path]))
        if re.fullmatch("/manifest/(steps|model)/(.*/)?(kind|version)", where):
            detail = f"{fault.instance!s:.40} is not known; upgrade the scorer"
            findings.add("unknown_step", where, detail)
        else:
            findings.add("schema", where, fault.message[:200])
    findings.settle()
    for entry, key, default in defaults:
        entry.setdefault(key, default)
    return manifest


def validated(manifest: Json) -> tuple[list[ValidationError], list[tuple[Json, str, Any]]]:
    """The faults; and for each optional field, the object that may hold it, its key and default."""
    defaults: list[tuple[Json, str, Any]] = []

    def properties(validator: Any, rules: Json, entry: Any, whole: Json) -> Iterator[Any]:
        for key, rule in rules.items() if isinstance(entry, dict) else ():
            if isinstance(rule, dict) and "default" in rule:
                defaults.append((entry, key, rule["default"]))
        yield from Draft202012Validator.VALIDATORS["properties"](validator, rules, entry, whole)

    extend: Any = validators.extend  # which has no types
    validator = extend(Draft202012Validator, {"properties": properties})
    return list(islice(validator(schema()).iter_errors(manifest), MAX_FINDINGS)), defaults


def _unique_keys(pairs: list[tuple[str, Any]]) -> Json:
    # Parsers disagree on which twin wins, so two scorers could read two signatures.
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("an object has the same key twice")
    return members


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text:.20} is not a finite number")
    return number


def _exact(text: str) -> int | float:
    # Languages with only one kind of number read a longer integer as a float too.
    return int(text) if len(text) < 16 else _finite(text)


def _limit_depth(value: Any, depth: int = 1) -> None:
    if isinstance(value, dict | list):
        if depth > MAX_DEPTH:
            raise RecursionError
        for item in value.values() if isinstance(value, dict) else value:
            _limit_depth(item, depth + 1)
