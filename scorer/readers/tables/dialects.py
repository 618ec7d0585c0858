"""The tables that programs write, as data. Headings are in lower case, letters and digits only."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from scorer.core.scales import COUNTS, LINEAR, Scale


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
    summed: bool = False  # in long form: whether a feature's rows add up, or repeat one value
    skip: Mapping[str, str] = field(default_factory=dict)  # by heading, the cells that void a row
    zero_is_missing: bool = False
    ragged: bool = False  # whether empty cells at the end of a row may be left out


_NOT_RNA = "(?!endogenous|housekeeping).*"
_PLUS = r"\+"

DIALECTS = (
    Dialect("featureCounts", "geneid chr start end strand length", "geneid", scale=COUNTS),
    Dialect("HTSeq", "htseqid htseqcount", "htseqid", {"counts": ("htseqcount", COUNTS)}),
    Dialect(
        "STAR",
        "starid unstranded forward reverse",
        "starid",
        {strand: (strand, COUNTS) for strand in ("unstranded", "forward", "reverse")},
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
    Dialect("nSolver", "codeclass name", "name", skip={"codeclass": _NOT_RNA}),
    Dialect("nSolver", "probename classname", "probename", skip={"classname": _NOT_RNA}),
    Dialect(
        "MaxQuant",
        "proteinids majorityproteinids",
        "proteinids",
        {
            "lfq": ("lfqintensity*", LINEAR),
            "intensity": ("intensity*", LINEAR),
            "ibaq": ("ibaq*", LINEAR),
        },
        skip={"reverse": _PLUS, "potentialcontaminant": _PLUS, "onlyidentifiedbysite": _PLUS},
        zero_is_missing=True,
    ),
    Dialect(
        "DIA-NN report",
        "proteingroup precursorid",
        "proteingroup",
        {name: (f"pg{name}", LINEAR) for name in ("maxlfq", "normalised", "quantity")},
        samples="run filename",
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
            f"proteinname {area}",
            "proteinname",
            {"area": (area, LINEAR)},
            samples="replicatename replicate filename",
            summed=True,
            skip={"isotopelabeltype": "(?!light$).+"},
            zero_is_missing=True,
        )
        for area in ("area", "totalarea")
    ),
    *(
        Dialect(
            "long-form",
            f"{sample} {feature} value",
            feature,
            {"value": ("value", None)},
            samples=sample,
        )
        for sample in ("sample", "sampleid")
        for feature in ("feature", "gene", "protein")
    ),
)

# Columns beside the samples. Text columns are passed over whatever they are called.
ANNOTATIONS = frozenset(
    """accession analytetype annotation avgcount chr chromosome classname codeclass description
    effectivelength end entrez entrezid firstproteindescription geneid genelength genename genes
    genesymbol length maxcount mincount nproteotypicsequences nsequences nsprobeid positiveflag
    proteinids proteinnames samplesabovethreshold start stddevofcounts strand symbol
    targetsequence cvofcounts speciesname""".split()  # noqa: SIM905
)
