"""The tables that programs write, as data. Headings are in lower case, letters and digits only."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from scorer.core.scales import COUNTS, LINEAR, Scale
from scorer.readers.tables.headings import heading


@dataclass(frozen=True)
class Dialect:
    name: str
    marks: str  # headings that, together, only this dialect has
    ids: str  # the heading of the feature IDs; the first of these that is there
    # By choice: the heading of the values, and their scale. Without any, every column that is
    # no annotation is a sample. A heading that ends in * is the prefix of one column a sample.
    values: Mapping[str, tuple[str, Scale | None]] = field(default_factory=dict)
    scale: Scale | None = None
    samples: str = ""  # in long form: the heading of the sample IDs
    # In long form, if a feature's rows add up: the headings that tell its parts from repeats.
    summed: str | None = None
    skip: Mapping[str, str] = field(default_factory=dict)  # by heading, the cells that void a row
    zero_is_missing: bool = False
    ragged: bool = False  # whether a row may end early, though never before a listed value
    housekeeping: str = ""  # the heading of the column that marks those genes
    lacking: str = "export it"  # what to do if there is no column of samples


_NOT_RNA = "(?!endogenous|housekeeping).*"
_FLAGS = "reverse decoy contaminant potentialcontaminant onlyidentifiedbysite"
_PLUS = r"\+"

DIALECTS = (
    Dialect("Ballgown", "tid tname geneid fpkm", "tname", {"fpkm": ("fpkm", LINEAR)}),
    Dialect("featureCounts", "geneid chr start end strand length", "geneid", scale=COUNTS),
    Dialect("HTSeq", "htseqid htseqcount", "htseqid", {"counts": ("htseqcount", COUNTS)}),
    Dialect(
        "STAR",
        "starid unstranded forward reverse",
        "starid",
        {strand: (strand, COUNTS) for strand in ("unstranded", "forward", "reverse")},
    ),
    Dialect(
        "GDC",
        "geneid unstranded strandedfirst strandedsecond",
        "geneid",
        {
            "unstranded": ("unstranded", COUNTS),
            "forward": ("strandedfirst", COUNTS),
            "reverse": ("strandedsecond", COUNTS),
            **{one: (f"{heading(one)}unstranded", LINEAR) for one in ("tpm", "fpkm", "fpkm_uq")},
        },
        skip={"geneid": "N_.*"},
        ragged=True,
    ),
    Dialect(
        "RSEM",
        "effectivelength expectedcount tpm fpkm",
        "transcriptid geneid",
        {
            "counts": ("expectedcount", COUNTS),
            "tpm": ("tpm", LINEAR),
            "fpkm": ("fpkm", LINEAR),
        },
    ),
    Dialect(
        "salmon",
        "name effectivelength tpm numreads",
        "name",
        {"counts": ("numreads", COUNTS), "tpm": ("tpm", LINEAR)},
    ),
    Dialect(
        "kallisto",
        "targetid efflength estcounts tpm",
        "targetid",
        {"counts": ("estcounts", COUNTS), "tpm": ("tpm", LINEAR)},
    ),
    # nSolver writes raw, normalised and logged counts alike, so these imply no scale.
    Dialect(
        "nSolver", "codeclass name", "name", skip={"codeclass": _NOT_RNA}, housekeeping="codeclass"
    ),
    Dialect(
        "nSolver",
        "probename classname",
        "probename",
        skip={"classname": _NOT_RNA},
        housekeeping="classname",
    ),
    Dialect(
        "MaxQuant",
        "proteinids majorityproteinids",
        "proteinids",
        {
            "lfq": ("lfqintensity*", LINEAR),
            "intensity": ("intensity*", LINEAR),
            "ibaq": ("ibaq*", LINEAR),
            "reporter": ("reporterintensitycorrected*", LINEAR),
            "uncorrected": ("reporterintensity*", LINEAR),
        },
        skip=dict.fromkeys(_FLAGS.split(), _PLUS)
        | {"proteinids": "(REV|CON)__[^;]*(;(REV|CON)__[^;]*)*"},
        zero_is_missing=True,
        ragged=True,
    ),
    Dialect(
        "DIA-NN report",
        "proteingroup precursorid",
        "proteingroup",
        {name: (f"pg{name}", LINEAR) for name in ("maxlfq", "normalised", "quantity")},
        samples="run filename",
        lacking="it is the matrix of precursors, so give that of proteins, pg_matrix.tsv",
        zero_is_missing=True,
    ),
    Dialect(
        "DIA-NN matrix",
        "proteingroup genes firstproteindescription",
        "proteingroup",
        scale=LINEAR,
        zero_is_missing=True,
        ragged=True,
    ),
    *(
        Dialect(
            "Skyline",
            f"{protein} {area}",
            protein,
            {"area": (area, LINEAR)},
            samples="replicatename replicate filename",
            # A total belongs to a precursor, and is repeated on each of its transitions' rows.
            summed="peptide|precursor|modifiedsequence" if area == "totalarea" else "",
            skip={
                "isotopelabeltype": "(?!light$).+",
                "precursor": r".*\(heavy\).*",
                "isdecoy": "true",
            },
            zero_is_missing=True,
        )
        for area in ("area", "totalarea")
        for protein in ("proteinname", "protein")
    ),
    Dialect(
        "MetaPhlAn",
        "cladename relativeabundance",
        "cladename",
        {"abundance": ("relativeabundance", LINEAR)},
        ragged=True,
    ),
)
