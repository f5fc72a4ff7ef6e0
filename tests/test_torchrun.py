import subprocess
import sys

import pytest
import torch
from support import ONE_STAGE, read_csv

import barkid
from barkid.training.run_folder import RunFolder

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it is stopped by a POSIX signal")


def two_processes(data, output):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    changes = [ONE_STAGE, "epochs=8", "network.size=64", "optimiser.warmup_epochs=1"]
    settings = [f"--set={change}" for change in changes]
    command = ["-m", "barkid", "train", str(data), "--device=cpu", f"--output={output}", *settings]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen([*launcher, *loopback, *command], **pipes)


def test_two_processes_train_one_model_and_resume_to_the_same_end(labelled, tmp_path):
    with two_processes(labelled, tmp_path / "unbroken") as process:
        printed, messages = process.communicate()
    assert process.returncode == 0, messages
    assert printed.count("Wrote") == messages.count("Epoch 8/8") == 1
    assert len(barkid.load(tmp_path / "unbroken/model.barkid").card.labels) == 4
    history = read_csv(tmp_path / "unbroken/history.csv")
    assert float(history[-1]["train_loss"]) < float(history[0]["train_loss"])

    with two_processes(labelled, tmp_path / "broken") as process:
        next(line for line in process.stderr if line.startswith("Epoch 2/8"))
        process.terminate()
        process.communicate()
    assert not (tmp_path / "broken/model.barkid").exists()
    with two_processes(labelled, tmp_path / "broken") as process:
        assert "Resuming after epoch" in process.communicate()[1]
    unbroken, resumed = (
        RunFolder(tmp_path / it).load()["network"] for it in ("unbroken", "broken")
    )
    assert all(torch.equal(unbroken[name], resumed[name]) for name in unbroken)
