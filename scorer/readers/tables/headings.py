"""What a column's heading says of it: that it holds IDs, a quantity, or notes."""

import re

_ID = re.compile(
    r"(feature|gene|probe.?set|probe|protein|transcript|sample|patient)?s?[ _.]?"
    r"(id|id_ref|name|symbol)?",
    re.I,
)
# These go by `heading`.
SAMPLE = re.compile(
    r"\w{0,4}?(sample|patient|subject|donor|specimen|barcode|run|file|replicate)(id|name)?"
)
MELTED = re.compile(r"variable|var\d|key|name")  # as R and pandas head either kind of ID
FEATURE = re.compile(
    r"(pg|hugo|ensembl|ncbi|entrez)?(feature|gene|probeset|probe|protein|transcript|assay|analyte|"
    r"target|uniprot|olink|entrez|symbol|ensembl|refseq)s?(id|name|symbol|group|accession)?s?"
)
# Columns of numbers beside the samples. Text columns are passed over whatever they are called.
ANNOTATION = re.compile(
    r"ids?|unnamed\d+|accession|referenceintensity|number\w*|\w+prob(ability)?|psms|mwkda|"
    r"\w+conf(lo|hi)|logcpm|baseexpr|(row|gene)(mean|sum)s?|"
    r"analytetype|annotation|avgcount|chr|chrom(osome)?(name)?|classname|codeclass|"
    r"description|strand|(gene|protein|transcript|effective|eff|sequence|exon|tx)?(length|width)|"
    r"(gene|transcript|tx)(start|end)\w*|(start|end)position|(pct|percent)gc|gc(content|percent)|\w*tax(onomy)?id|"
    r"firstproteindescription|(max|min)count|n(proteotypic)?sequences|nsprobeid|positiveflag|"
    r"samplesabovethreshold|(stddev|cv)ofcounts|targetsequence|speciesname|proteotypic|"
    r"precursorcharge|(unique|razor|total)?peptides|molweight\w*|coverage|basemean|aveexpr|lfcse|"
    r"log2?(fc|foldchange)|padj|fdr|adjpval|\w*[pq]val(ue)?\d*|\w+(stderr|nbeads|detection)"
)
# A sample could be called so too, so these are notes only beside one of the second kind.
COMPANIONS = [
    (re.compile(one), re.compile(other))
    for one, other in (
        ("reference", "strand"),
        ("gc", r"\w*(length|width)"),
        ("[tbfz]|lr|stat(istic)?", r"log2?(fc|foldchange)|padj|fdr|\w*pval(ue)?"),
    )
]
COUNTER = re.compile(
    r"(x|unnamed0|1|index|row|no|nr|n)?"
)  # as people and programs head row numbers
CLINICAL = re.compile(
    r"age(years|atdiagnosis)?|sex|gender|bmi|weight|height|stage|grade|batch|plate|rin|time|event|"
    r"status|group|class|label|(os|pfs|dfs|rfs)(time|months|days|years|event|status)"
)
_MODIFIER = (
    r"(?:(?:max)?lfq|normali[sz]ed|norm|raw|unique|total|razor|spectral|expected|est(?:imated)?|"
    r"avg|mean|relative|scaled|read|peak|log2?|uq|(?:un)?stranded|num)"
)
_NOUN = (
    r"(?:reads_per_million\w*|counts?|reads|tpm|[fr]pkm|[cr]pm|intensit(?:y|ies)|ibaq|abundances?|area|signal|npx|rfu|"
    r"quantity|expression|estimate|value|(?-i:cov)|coverage)"
)
_QUANTITY = rf"((?:{_MODIFIER}[ _.-]?)*{_NOUN}(?:[ _.-]?{_MODIFIER})*)"
_SEPARATOR = r"[ _.:(\[|-]+"
_LAST = re.compile(rf"(?:(.*?){_SEPARATOR})??{_QUANTITY}[)\]]?", re.I)
_FIRST = re.compile(rf"{_QUANTITY}{_SEPARATOR}(.+?)[)\]]?", re.I)
names_a_quantity = re.compile(_NOUN, re.I).search


def heading(cell: str) -> str:
    """In lower case, letters and digits only. R turns the spaces and signs in one into dots."""
    return re.sub(r"[\W_]+", "", cell).casefold()


def is_id_heading(name: str) -> bool:
    return bool(name.strip() and _ID.fullmatch(name.strip()))


def quantity_in(title: str) -> tuple[str, str]:
    """The quantity that a title names, or "", and the rest of it: tpm and s1, of "s1 TPM"."""
    title = title.strip()
    if len(title) < 300 and names_a_quantity(title):
        if found := _LAST.fullmatch(title):
            return " ".join(re.findall(r"[^\W_]+", found[2].lower())), found[1] or ""
        if found := _FIRST.fullmatch(title):
            return " ".join(re.findall(r"[^\W_]+", found[1].lower())), found[2]
    return "", title
