"""What a column's heading says of it: that it holds IDs, a quantity, or notes."""

import re

_ID = re.compile(
    r"(feature|gene|probe.?set|probe|protein|transcript|sample|patient)?s?[ _.]?"
    r"(id|id_ref|name|symbol)?",
    re.I,
)
# These go by `heading`.
SAMPLE = re.compile(r"\w{0,4}?(sample|patient|run|file|replicate)(id|name)?")
FEATURE = re.compile(
    r"(pg|hugo|ensembl|ncbi|entrez)?(feature|gene|probeset|probe|protein|transcript|assay|analyte|"
    r"target|uniprot|olink|entrez|symbol|ensembl|refseq)s?(id|name|symbol|group|accession)?s?"
)
# Columns of numbers beside the samples. Text columns are passed over whatever they are called.
ANNOTATION = re.compile(
    r"ids?|index|unnamed\d+|accession|reference|"
    r"analytetype|annotation|avgcount|chr|chrom(osome)?(name)?|classname|codeclass|"
    r"description|strand|(gene|protein|transcript|effective|eff|sequence|exon|tx)?(length|width)|"
    r"(gene|transcript|tx)(start|end)\w*|(start|end)position|gc(content)?|\w*tax(onomy)?id|"
    r"firstproteindescription|(max|min)count|n(proteotypic)?sequences|nsprobeid|positiveflag|"
    r"samplesabovethreshold|(stddev|cv)ofcounts|targetsequence|speciesname|proteotypic|"
    r"precursorcharge|(unique|razor|total)?peptides|molweight\w*|coverage|basemean|aveexpr|lfcse|"
    r"log2?(fc|foldchange)|padj|fdr|adjpval|\w*[pq]val(ue)?\d*|\w+(stderr|nbeads|detection)"
)
_MODIFIER = (
    r"(?:(?:max)?lfq|normali[sz]ed|norm|raw|unique|total|razor|spectral|expected|est(?:imated)?|"
    r"avg|mean|relative|scaled|read|peak|log2?|uq|(?:un)?stranded|num)"
)
_NOUN = (
    r"(?:counts?|reads|tpm|[fr]pkm|[cr]pm|intensit(?:y|ies)|ibaq|abundances?|area|signal|npx|rfu|"
    r"quantity|expression|estimate|value|cov(?:erage)?)"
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
