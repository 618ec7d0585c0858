"""What a sample is called when only its file names it."""

import re
from pathlib import Path

RAW_ENDING = re.compile(r"(?<=.)\.(cel|rcc)(\.gz)?$", re.I)
_TABLE_ENDING = re.compile(
    r"[._]?(ReadsPerGene\.out\.tab|(genes|isoforms)\.results|quant(\.genes)?\.sf|abundance\.tsv)$"
    r"|(\.rna_seq\.augmented_star_gene_counts)?\.(tsv|txt|csv|tab|counts|sf|xlsx?)$",
    re.I,
)
_RUN_ENDING = re.compile(
    r"([._-]?(Aligned|sorted\w*|toTranscriptome|out|dedup|markdup)\b)*"
    rf"\.(bam|sam|cram|raw|mzml|wiff|d|dia)$|[ ._](counts?|tpm|fpkm)$|{_TABLE_ENDING.pattern}",
    re.I,
)


def run_names(name: str) -> list[str]:
    """s1, of bam/s1.sorted.bam. Programs that count reads or peaks name a sample by its file."""
    if not name[-1:].isalpha() or not (ending := _RUN_ENDING.search(name[-200:])):
        return []
    # STAR gives all files one name, so the folder counts; and R makes dots of slashes.
    own = re.split(r"[/\\]", name[: -len(ending[0])].rstrip("/\\"))[-1]
    parts = own.split(".") if own == name[: -len(ending[0])] else [own]
    return [".".join(parts[at:]) for at in range(len(parts))] if own else []


def sample_name(file_name: str) -> str:
    """A raw file's name, without folder and extensions."""
    name = re.split(r"[/\\]", file_name)[-1]
    return RAW_ENDING.sub("", name).removesuffix(".gz")


def lone_sample_name(path: Path) -> str:
    """For a one-sample table. salmon and kallisto give all files one name, so the folder counts."""
    return _TABLE_ENDING.sub("", sample_name(path.name)) or path.resolve().parent.name
