"""Reads RDML 1.0 to 1.3, the XML in which qPCR instruments exchange their runs."""

from collections.abc import Iterator
from typing import IO
from xml.etree import ElementTree

from scorer.core.controls import BLANK, POSITIVE, STANDARD
from scorer.core.errors import InputError
from scorer.core.samples import Samples
from scorer.readers.qpcr.wells import Wells, cycle_of, gathered

MAX_BYTES = 2**28  # of XML; a plate of 384 wells with all its curves takes a few million

_ROLES = dict.fromkeys(("ntc", "nac", "nrt"), BLANK) | {
    "pos": POSITIVE,
    # "ntp" lacks some targets and has the others, and "opt" calibrates the optics.
    **dict.fromkeys(("std", "ntp", "opt"), STANDARD),
}


def read_rdml(stream: IO[bytes]) -> Samples:
    if len(text := stream.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise InputError("too_large", f"the XML is over {MAX_BYTES} bytes; export fewer runs")
    try:
        # Without a document type there are no entities, which could expand without bound.
        if b"<!DOCTYPE" in text.replace(b"\0", b""):
            raise ElementTree.ParseError("it declares a document type")
        root = _without_curves(text)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(
            "damaged_file", f"this is no readable RDML ({error}); export it again"
        ) from None
    if root.tag.rpartition("}")[2] != "rdml":
        raise InputError("not_rdml", "this XML is not RDML; export the results as RDML or a table")
    if not (wells := list(_wells(root))):
        raise InputError("no_data", "no reaction has a Cq; analyse the run, and export it again")
    return gathered(Wells(*zip(*wells, strict=True)))


def _without_curves(text: bytes) -> ElementTree.Element:
    """The points of the curves are nearly all of a file, so each is dropped as it is read."""
    parser: ElementTree.XMLPullParser[ElementTree.Element] = ElementTree.XMLPullParser()
    for start in range(0, len(text), 2**16):
        parser.feed(text[start : start + 2**16])
        for *_, element in parser.read_events():
            assert isinstance(element, ElementTree.Element)
            if element.tag.endswith("}data"):
                element[:] = [one for one in element if not one.tag.endswith("dp")]
    parser.close()
    assert isinstance(element, ElementTree.Element)
    return element


def _wells(root: ElementTree.Element) -> Iterator[tuple[str, str, str, str]]:
    # From version 1.3, a sample may have a type for each target.
    types = {
        (sample.get("id"), kind.get("targetId")): (kind.text or "").strip()
        for sample in root.iterfind("{*}sample")
        for kind in sample.iterfind("{*}type")
    }
    for run in root.iterfind("{*}experiment/{*}run"):
        if run.find("{*}react/{*}data/{*}cq") is None:  # it was not analysed, or has only melts
            continue
        for reaction in run.iterfind("{*}react"):
            sample = _id(reaction, "sample")
            for data in reaction.iterfind("{*}data"):
                # The schema wants the element left out, but some programs write "false".
                if data.findtext("{*}excl", "false").strip().lower() != "false":
                    continue
                target, text = _id(data, "tar"), data.findtext("{*}cq", "")
                kind = types.get((sample, target)) or types.get((sample, None), "")
                # A negative Cq is the schema's way to write that there is none.
                yield sample, target, _ROLES.get(kind, ""), "" if cycle_of(text) < 0 else text


def _id(parent: ElementTree.Element, name: str) -> str:
    element = parent.find(f"{{*}}{name}")
    return "" if element is None else element.get("id", "").strip()
