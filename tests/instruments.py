"""Writes instrument files of our own making: CEL in three formats, layouts, and RCC."""

import struct

import numpy as np

COLUMNS, ROWS, SETS, PAIRS = 60, 52, 120, 13  # not square, so that a swap of x and y shows


def header_text(grid, chip):
    rows, columns = grid.shape
    return (
        f"Cols={columns}\nRows={rows}\nDatHeader=[0..9] a:CLS=1 \x14 \x14 {chip}.1sq \x14 \x14 6\n"
    )


def text_cel(grid, chip="Toy"):
    cells = "".join(f"{x:3}\t{y:3}\t{mean}\t1.0\t 25\n" for (y, x), mean in np.ndenumerate(grid))
    text = (
        f"[CEL]\nVersion=3\n\n[HEADER]\n{header_text(grid, chip)}\n[INTENSITY]\n"
        f"NumberCells={grid.size}\nCellHeader=X\tY\tMEAN\tSTDV\tNPIXELS\n{cells}\n"
        "[MASKS]\nNumberCells=1\nCellHeader=X\tY\n0\t0\n"
    )
    return text.replace("\n", "\r\n").encode()


def binary_cel(grid, chip="Toy"):
    texts = [header_text(grid, chip).encode(), b"Percentile", b""]
    return b"".join(
        [
            struct.pack("<5i", 64, 4, *grid.shape, grid.size),
            *(struct.pack("<i", len(text)) + text for text in texts),
            struct.pack("<4i", 2, 0, 1, 0),
            *(struct.pack("<ffh", mean, 1, 25) for mean in grid.ravel()),
            struct.pack("<2h", 0, 0),
        ]
    )


def console_cel(grid, chip="Toy", kind="affymetrix-calvin-intensity"):
    def sized(data, unit=1):
        return struct.pack(">i", len(data) // unit) + data

    def wide(text):
        return sized(text.encode("utf-16-be"), 2)

    parameters = {
        "affymetrix-array-type": chip.encode("utf-16-be") + bytes(8),
        "affymetrix-cel-rows": struct.pack(">i12x", grid.shape[0]),
        "affymetrix-cel-cols": struct.pack(">i12x", grid.shape[1]),
    }
    header = sized(kind.encode()) + sized(b"id") + wide("") + wide("en-US") + struct.pack(">i", 3)
    header += b"".join(wide(name) + sized(value) + wide("x") for name, value in parameters.items())
    header += bytes(4)
    content = struct.pack(">BBiI", 59, 1, 1, 10 + len(header)) + header
    content += struct.pack(">IIi", 0, len(content) + 16, 2) + wide("")
    for name, values in {"Intensity": grid, "StdDev": grid * 0 + 1}.items():
        head = (
            wide(name)
            + struct.pack(">ii", 0, 1)
            + wide(name)
            + struct.pack(">bii", 6, 4, grid.size)
        )
        start = len(content) + 8 + len(head)
        content += (
            struct.pack(">II", start, start + 4 * grid.size) + head + values.astype(">f4").tobytes()
        )
    return content


CEL_FORMATS = {"text": text_cel, "binary": binary_cel, "console": console_cel}

# Sets x pairs x (perfect match, mismatch) cells, scattered over the chip.
CELLS = np.random.default_rng(0).permutation(COLUMNS * ROWS).reshape(SETS, PAIRS, 2)
NAMES = [f"set{at:03}_at" for at in range(SETS)]


def scan(seed, group=0):
    """Rows x columns of intensities, in halves. Each group raises its own five probe sets."""
    fixed, random = np.random.default_rng(1), np.random.default_rng(seed)
    logs = fixed.uniform(3, 11, (SETS, 1)) + fixed.normal(0, 0.7, (SETS, PAIRS))
    logs += random.normal(0, 0.2, (SETS, 1)) + random.normal(0, 0.1, (SETS, PAIRS))
    logs[5 * group : 5 * group + 5] += 2
    grid = np.empty(COLUMNS * ROWS)
    grid[CELLS] = 2 ** np.stack([logs, logs - 2], axis=2) + random.normal(80, 8, CELLS.shape)
    return (grid * random.uniform(1.4, 3)).round().reshape(ROWS, COLUMNS) / 2


def probes_of(at):
    """(atom, x, y, base) of a probe set; base T is the perfect match, and comes second."""
    return [
        (atom, cell % COLUMNS, cell // COLUMNS, base)
        for atom, pair in enumerate(CELLS[at].tolist())
        for cell, base in zip(pair[::-1], "AT", strict=True)
    ]


def table_layout():
    rows = (
        f"{NAMES[at]},{x},{y}\n"
        for at in range(SETS)
        for _, x, y, base in probes_of(at)
        if base == "T"
    )
    return ("Probeset,X,Y\n" + "".join(rows)).encode()


def text_cdf():
    text = f"[CDF]\nVersion=GC3.0\n\n[Chip]\nName=Toy\nRows={ROWS}\nCols={COLUMNS}\n"
    text += f"NumberOfUnits={SETS}\n"
    for at in reversed(range(SETS)):
        text += f"\n[Unit{at}]\nName=NONE\n\n[Unit{at}_Block1]\nName={NAMES[at]}\n"
        text += f"NumCells={2 * PAIRS}\n"
        text += "CellHeader=X\tY\tPROBE\tPBASE\tTBASE\tATOM\n"
        for number, (atom, x, y, base) in enumerate(probes_of(at), 1):
            text += f"Cell{number}={x}\t{y}\tN\t{base}\tA\t{atom}\n"
    return text.encode()


def binary_cdf():
    units = [
        struct.pack("<HBiiiiB", 1, 2, PAIRS, 1, 2 * PAIRS, at, 2)
        + struct.pack("<iiBBii64s", PAIRS, 2 * PAIRS, 2, 2, 0, PAIRS, NAMES[at].encode())
        + b"".join(
            struct.pack("<iHHicc", atom, x, y, atom, base.lower().encode(), b"a")
            for atom, x, y, base in probes_of(at)
        )
        for at in range(SETS)
    ]
    head = struct.pack("<iiHHiii", 67, 1, COLUMNS, ROWS, SETS, 0, 0) + bytes(64 * SETS)
    starts = len(head) + 4 * SETS + len(units[0]) * np.arange(SETS)
    return head + starts.astype("<i4").tobytes() + b"".join(units)


def pgf_and_clf(*, sequential):
    pgf = "#%chip_type=Toy\n#%header0=probeset_id\ttype\n"
    pgf += "#%header1=\tatom_id\n#%header2=\t\tprobe_id\ttype\n"
    clf = f"#%chip_type=Toy\n#%rows={ROWS}\n#%cols={COLUMNS}\n#%header0=probe_id\tx\ty\n"
    clf += "#%sequential=1\n#%order=col_major\n" if sequential else ""
    for at in range(SETS):
        pgf += f"{NAMES[at]}\tmain\n"
        for atom, x, y, base in probes_of(at):
            probe = 1 + x + COLUMNS * y if sequential else 7 + 1000 * x + y
            pgf += (
                f"\t{atom}\n" * (base == "A") + f"\t\t{probe}\t{'pm' if base == 'T' else 'mm'}:st\n"
            )
            clf += f"{probe}\t{x}\t{y}\n" * (not sequential)
    return pgf.encode(), clf.encode()


TITRATION = (25000, 6400, 1500, 410, 95, 30)


def rcc(*wells, counted=280, density=0.8, positives=TITRATION, more=""):
    """One Series of counts a sample. The last five genes are the housekeeping ones."""
    text = (
        "<Header>\nFileVersion,1.7\n</Header>\n\n<Lane_Attributes>\nFovCount,280\n"
        f"FovCounted,{counted}\nBindingDensity,{density}\n</Lane_Attributes>\n\n"
        f"<Code_Summary>\nCodeClass,Name,Accession,Count\n{more}Negative,NEG_A(0),E,9\n"
    )
    for letter, count in zip("ABCDEF", positives, strict=False):
        text += f"Positive,POS_{letter}(1),E,{count}\n"
    for well, counts in enumerate(wells, 1):
        for at, (gene, count) in enumerate(counts.items()):
            kind = "Housekeeping" if at >= len(counts) - 5 else "Endogenous"
            text += f"{kind}{f'{well}s' * (len(wells) > 1)},{gene},NM_1,{count:.0f}\n"
    return text + "</Code_Summary>\n"
