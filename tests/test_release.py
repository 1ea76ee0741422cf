"""What was released keeps working. Release 1.0 wrote all of fixtures/v1-complete."""

import json
import re
import shutil

import numpy as np
import pytest
import surface
from support import ROOT, last_weights, write_lines

from rnnmt.storage import load_arrays

RELEASE = ROOT / "tests" / "fixtures" / "v1-complete"
EXPECTED = json.loads((RELEASE / "expected.json").read_text("utf-8"))
NUMBER = re.compile(r"-?\d+\.\d{6}")


@pytest.fixture(autouse=True)
def copies(cli):
    shutil.copytree(RELEASE, ".", dirs_exist_ok=True)


@pytest.mark.parametrize(("name", "command"), [(name, each) for name in EXPECTED for each in EXPECTED[name]])
def test_a_stored_model_gives_its_stored_output(cli, name, command):
    flags = ["--precision", "float32", "--device", "cpu", *["--plain"] * command.startswith("translate")]
    output = "\n".join(cli(*command.split(), "-m", name, *flags).lines)
    expected = "\n".join(EXPECTED[name][command])
    assert NUMBER.sub("", output) == NUMBER.sub("", expected)
    numbers, expected_numbers = (list(map(float, NUMBER.findall(text))) for text in (output, expected))
    assert numbers == pytest.approx(expected_numbers, abs=1e-3)


def test_an_interrupted_run_resumes_to_the_weights_of_the_unbroken_one(cli):
    flags = ["--steps", 20, "--threads", 1, "--device", "cpu", "--precision", "float32"]
    assert "Resuming from step 10" in cli("train", "-m", "interrupted", *flags).err
    ours, theirs = last_weights("interrupted"), load_arrays(RELEASE / "unbroken-weights.safetensors")[0]
    assert ours.keys() == theirs.keys()
    for name in ours:  # up to rounding, since the processor may be another
        np.testing.assert_allclose(ours[name], theirs[name], atol=2e-3, err_msg=name)


def test_no_command_flag_json_key_or_python_name_is_gone(cli):
    write_lines("list", ["0 ||| Ein Hund. ||| F0= -1 ||| -1"])
    write_lines("gold", ["0-0"] * 6)
    present = {*surface.flags(), *surface.python_names()}
    for command in surface.JSON_COMMANDS:
        present.update(surface.json_keys(command.split()[0], cli(*command.split()).lines))
    assert set((RELEASE / "surface.txt").read_text("utf-8").splitlines()) - present == set()
