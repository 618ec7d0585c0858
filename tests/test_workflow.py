"""Runs the example workflow with Snakemake itself."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import sigfmt
from tests.helpers import ROOT, made_up, run, save, table_of, trained

WORKFLOW = ROOT / "examples" / "snakemake"
ON_PATH = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def shell(command, folder):
    arguments = {"cwd": folder, "env": ON_PATH, "capture_output": True, "text": True}
    return subprocess.run(["bash", "-ec", command], timeout=150, check=False, **arguments)


def snakemake(folder, options="--cores 2", settings=""):
    config = f"--config signature=a.sig.h5 files=files.txt shard_size=2 {settings}"
    return shell(f"snakemake -s {WORKFLOW / 'Snakefile'} {options} {config}", folder)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sigfmt.write(trained(), "a.sig.h5")
    frame, names = made_up(samples=6, seed=1)[0], ["b.tsv", "a (2); touch x.tsv", "c.tsv"]
    for at, name in enumerate(names):
        save(frame[2 * at : 2 * at + 2], tmp_path / name)
    Path("files.txt").write_text("\r\n".join(names) + "\r\n\r\n")
    return names


def test_the_readme_s_commands(tmp_path, signature_file):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "bcr_abl.sig.h5").write_bytes(signature_file.read_bytes())
    (commands,) = re.findall(r"```bash\n(.*?)```", (WORKFLOW / "README.md").read_text(), re.S)
    done = shell(commands, tmp_path)
    assert done.returncode == 0, done.stderr
    assert len(table_of((tmp_path / "results" / "results.tsv").read_text())) == 128


def test_cluster_jobs_give_the_results_of_one_run(tmp_path, files):
    Path("submit").write_text('echo job | tee -a jobs; bash "$1" >&2')
    cluster = "--executor cluster-generic --cluster-generic-submit-cmd 'bash submit' --jobs 2"
    done = snakemake(tmp_path, f"{cluster} --seconds-between-status-checks 0", "'platform=a; b'")
    assert done.returncode == 0, done.stderr
    whole = run("score", "a.sig.h5", *files, "--platform", "a; b").stdout
    assert Path("results/results.tsv").read_text() == whole
    assert Path("jobs").read_text().count("job") == 3  # one validation and two shards
    assert not Path("x.tsv").exists()


def test_a_bad_file_fails_the_run_but_loses_no_result(tmp_path, files):
    Path(files[0]).write_text("nonsense")
    assert snakemake(tmp_path).returncode == 1
    statuses = table_of(Path("results/results.tsv").read_text())["status"]
    assert list(statuses) == ["error", "ok", "ok", "ok", "ok"]


def test_a_name_that_a_job_script_would_run_is_refused(tmp_path, files):
    Path(files[0]).rename(name := "it's $(touch x).tsv")
    Path("files.txt").write_text(name)
    done = snakemake(tmp_path)
    assert (done.returncode, "rename it" in done.stdout + done.stderr) == (1, True)


def test_nothing_is_scored_with_the_wrong_signature(tmp_path, files):
    done = snakemake(tmp_path, settings=f"expect_digest={'ab' * 32}")
    assert (done.returncode, list(tmp_path.glob("results/**/*.*"))) == (1, [])
    assert "unexpected_digest" in done.stdout
