"""What a sample is called when only its file names it."""

import re
from pathlib import Path

RAW_ENDING = re.compile(r"(?<=.)\.(cel|rcc)(\.gz)?$", re.I)
_TABLE_ENDING = re.compile(
    r"[._]?(ReadsPerGene\.out\.tab|(genes|isoforms)\.results|quant(\.genes)?\.sf|abundance\.tsv)$"
    r"|\.(tsv|txt|csv|tab|counts|sf|xlsx?)$",
    re.I,
)


def sample_name(file_name: str) -> str:
    """A raw file's name, without folder and extensions."""
    name = re.split(r"[/\\]", file_name)[-1]
    return RAW_ENDING.sub("", name).removesuffix(".gz")


def lone_sample_name(path: Path) -> str:
    """For a one-sample table. salmon and kallisto give all files one name, so the folder counts."""
    return _TABLE_ENDING.sub("", sample_name(path.name)) or path.resolve().parent.name
