"""Made-up cohorts, the real ones where present, and ways to run commands and edit signatures."""

import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import sigfmt
from scorer.container.decoding import describe
from sigfmt.commands import sigfmt as program

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "leukaemia"
SHARED = ROOT.parent / "shared" / "data"


def shared(name: str) -> Path:
    if not (SHARED / name).exists():
        pytest.skip(f"the reference data {name} is not in ../shared/data")
    return SHARED / name


def read_frame(path: Path) -> pd.DataFrame:
    """A features x samples table as samples x features, read by pandas and not by the scorer."""
    return pd.read_csv(path, sep="\t", index_col=0, dtype=str).T.astype(float)


def read_sheet(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", dtype={"sample": str}).set_index("sample")


def made_up(scale="log2", samples=60, features=120, seed=0):
    """Samples x features on the given scale, and labels that five features predict."""
    random = np.random.default_rng(seed)
    logs = np.random.default_rng(99).uniform(4, 12, features)
    noise = random.normal(0, 0.7, (samples, features))
    ill = np.arange(samples) % 2 == 0
    noise[:, :5] += np.outer(ill - 0.5, [2, -2, 1.5, -1.5, 1])
    logs = logs + noise + random.normal(0, 0.3, (samples, 1))
    values = {
        "log2": logs,
        "ln": logs * np.log(2),
        "log10": logs * np.log10(2),
        "ct": 34 - logs,
        "linear": 2**logs,
        "counts": np.round(2**logs),
    }[scale]
    names = [f"s{at:03}" for at in range(samples)]
    frame = pd.DataFrame(values, names, [f"Gene{at:03}" for at in range(features)])
    labels = {"state": np.where(ill, "ill", "well"), "level": noise[:, 0] - noise[:, 1]}
    return frame, pd.DataFrame(labels, pd.Index(names, name="sample"))


@cache
def trained(scale="log2", normalize=None, target="state", **options):
    frame, labels = made_up(scale)
    return sigfmt.train(frame, labels, target=target, scale=scale, normalize=normalize, **options)


def save(frame: pd.DataFrame, path: Path) -> Path:
    frame.T.to_csv(path, sep="\t", index_label="feature", na_rep="NA")
    return path


def run(*arguments, code=0):
    result = CliRunner().invoke(program, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def table_of(text: str) -> pd.DataFrame:
    return pd.read_csv(io.StringIO(text), sep="\t", dtype=str, keep_default_na=False)


def codes(results) -> list[str | None]:
    return [row.code for row in results]


def write_raw(path: Path, manifest: bytes, arrays) -> Path:
    """A file with a true digest, written without the project's writer."""
    with h5py.File(path, "w") as file:
        file["manifest"] = np.frombuffer(manifest, np.uint8)
        file["digest"] = np.frombuffer(hashlib.sha256(manifest).digest(), np.uint8)
        for name, array in arrays.items():
            file[f"arrays/{name}"] = array
    return path


def forged(signature, path: Path, edit=None, **replaced) -> Path:
    """A copy with other arrays or an edited manifest, and all digests made to fit."""
    manifest, arrays = signature.manifest, signature.arrays | replaced
    for name, array in replaced.items():
        manifest["arrays"][name] = manifest["arrays"].get(name, {}) | describe(array)
    if edit:
        edit(manifest)
    listed = {name: array for name, array in arrays.items() if name in manifest["arrays"]}
    return write_raw(path, json.dumps(manifest).encode(), listed)


def needs(*programs):
    if absent := [name for name in programs if not shutil.which(name)]:
        pytest.skip(f"{absent[0]} is not installed")


def rscript(script, *arguments):
    needs("Rscript")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["Rscript", ROOT / script, *arguments],
        capture_output=True,
        text=True,
        env=os.environ | {"PATH": path},
    )
    if "there is no package called" in done.stderr:
        pytest.skip(f"{script} needs an R package that is not installed")
    assert done.returncode == 0, done.stderr
    return [float(line.split("\t")[1]) for line in done.stdout.splitlines() if "\t" in line]
