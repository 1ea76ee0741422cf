"""Folders of every released format version keep opening. The fixtures are never written again."""

import json
import shutil
from pathlib import Path

import pytest
from support import ROOT

import rnnmt
from rnnmt.backends.native import library

VERSION_1 = ROOT / "tests" / "fixtures" / "v1"
EXPECTED = json.loads((VERSION_1 / "expected.json").read_text("utf-8"))


@pytest.fixture
def copies(cli):
    shutil.copytree(VERSION_1 / "prepared", "prepared")
    shutil.copytree(VERSION_1 / "default", "model")


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_a_stored_model_gives_its_stored_output(name):
    translator = rnnmt.Translator.load(VERSION_1 / name, precision="float32", device="cpu")
    found = translator.search(EXPECTED["sources"], alignment=name != "rnnencdec", plain=True)
    for translation, expected in zip(found, EXPECTED["models"][name], strict=True):
        best = translation.hypotheses[0]
        assert (best.text, best.logprob) == (expected["text"], pytest.approx(expected["logprob"], abs=1e-3))
        assert json.loads(json.dumps(best.links)) == expected["links"]


def test_a_stored_run_trains_on(cli, copies):
    result = cli("train", "--steps", 302)
    assert result.code == 0 and "Resuming from step 300" in result.err
    assert cli("translate", stdin=EXPECTED["sources"]).code == 0


@pytest.mark.parametrize(
    "file",
    [
        *(f"model/{name}.safetensors" for name in ("weights", "checkpoint", "token-table", "word-table")),
        *("model/model.json", "model/vocabulary.model", "prepared/data.json", "prepared/train.ids"),
    ],
)
@pytest.mark.parametrize("harm", ["cut", "flip"])
def test_damage_is_reported(cli, copies, file, harm):
    content = bytearray(Path(file).read_bytes())
    content[-40] ^= 1
    Path(file).write_bytes(content[: len(content) // 2] if harm == "cut" else content)
    trains = file.startswith("prepared") or "checkpoint" in file
    command = ["train", "--steps", 302] if trains else ["translate", "--alignment", "--shortlist"]
    assert cli(*command, stdin=["A dog."]).refused(file, "damaged")


@pytest.mark.parametrize("manifest", ["model/model.json", "prepared/data.json"])
def test_a_newer_format_is_named(cli, copies, manifest):
    Path(manifest).write_text(json.dumps(json.loads(Path(manifest).read_text()) | {"version": 99}))
    assert cli("train", "--steps", 302).refused("version 99", "upgrade rnnmt")


@pytest.mark.parametrize("name", ["default", "export"])
def test_version_2_gives_its_stored_output(name):
    """The export has only packed weights, so this also holds their layout still."""
    folder = ROOT / "tests" / "fixtures" / "v2"
    if name == "export" and not library.available():
        pytest.skip("the native backend was not built")
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    assert rnnmt.Translator.load(folder / name).translate(expected) == list(expected.values())


def test_a_version_2_data_folder_trains(cli):
    assert cli("train", "--data", ROOT / "tests" / "fixtures" / "v2" / "prepared", "--steps", 1).code == 0
