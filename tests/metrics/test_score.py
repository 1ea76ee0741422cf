import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import public_data, write_lines

import rnnmt

HYPOTHESIS = "the old man walks the small dog every day"
REFERENCE = "the old man walks his small dog every single day"


def test_the_worked_example():
    scores = rnnmt.score([HYPOTHESIS], [REFERENCE], metric="bleu,prf")
    linear = rnnmt.score([HYPOTHESIS], [REFERENCE], brevity="linear")["bleu"]
    words = scores["prf"]
    figures = (
        scores["bleu"].score,
        linear.score,
        words.details["precision"],
        words.details["recall"],
        words.score,
    )
    assert figures == pytest.approx((39.94, 40.17, 88.89, 80.00, 84.21), abs=0.005)
    assert "brevity:linear" in linear.signature and "brevity" not in scores["bleu"].signature


@pytest.mark.parametrize("flags", [[], ["--lowercase"], ["--tokenize", "intl"]])
def test_the_line_is_sacrebleus(cli, flags):
    write_lines("hyp", [HYPOTHESIS.title(), "", "a b, c"])
    write_lines("a", [REFERENCE, "left out", "a b c"])
    write_lines("b", [HYPOTHESIS, "gone", "A b, d"])
    for metric in ("bleu",) if flags else ("bleu", "chrf", "ter"):
        command = [
            sys.executable,
            "-m",
            "sacrebleu",
            "a",
            "b",
            "-i",
            "hyp",
            "-f",
            "text",
            "-m",
            metric,
            *flags,
        ]
        assert cli("score", "hyp", "a", "b", "--metric", metric, *flags).out == subprocess.check_output(
            command, text=True
        )


def test_the_published_wmt22_figures(cli):
    folder, checked = public_data("wmt22"), 0
    for row in csv.DictReader((folder / "published.tsv").read_text().splitlines(), delimiter="\t"):
        pair, (metric, which) = row["pair"], row["metric"].split("-")
        files = [f"hyp.{row['system']}", *(f"ref.{name}" for name in ("AB" if which == "all" else which))]
        paths = [folder / f"{pair}.{name}.{pair[3:]}" for name in files]
        if all(path.exists() for path in paths):
            result = cli(
                "score", *paths, "--metric", metric, "--json", "--tokenize", "zh" if "zh" in pair else "13a"
            )
            assert json.loads(result.out)[metric]["score"] == pytest.approx(float(row["score"]), abs=1e-9), (
                row
            )
            checked += 1
    assert checked == 20


def test_short_sentences_score_by_the_orders_they_have(cli):
    write_lines("hyp", ["good dog", "", "bad"])
    write_lines("ref", ["good dog", "lost", "cat"])
    assert cli("score", "hyp", "ref", "--sentence", "--score-only", "--width", 0).lines == ["100", "0", "0"]


def test_short_or_transposed_references_are_refused():
    for references in (["a"], [["a"], ["b"]]):
        with pytest.raises(rnnmt.RnnmtError, match="differ in length"):
            rnnmt.score(["a", "b"], references)


@pytest.mark.parametrize(
    ("hypothesis", "reference", "hint"),
    [
        ("Ma\u0308dchen", "Mädchen", "--normalize"),
        ("a dog .", "a dog.", "rnnmt detokenize"),
        ("a do@@ g", "a dog", "bpe undo"),
        ("我爱猫", "我爱狗", "--tokenize zh"),
    ],
)
def test_a_misleading_score_comes_with_a_warning(cli, hypothesis, reference, hint):
    assert hint in cli("score", write_lines("hyp", [hypothesis]), write_lines("ref", [reference])).err


@pytest.fixture
def systems(cli, sources, references):
    write_lines("src", sources)
    write_lines("ref", references)
    write_lines("good", [line.replace("der ", "die ") for line in references])
    write_lines("$bad_$", [" ".join(sorted(line.split())[4:]) for line in references])


@pytest.mark.parametrize("test", ["bootstrap", "randomization"])
def test_paired_tests_are_seeded_and_identical_systems_do_not_differ(cli, systems, test):
    command = ["score", "good", "ref", "--compare", "good", "--compare", "$bad_$", "--paired-test", test]
    result = cli(*command, "--metric", "bleu,prf", "--json")
    assert result == cli(*command, "--metric", "bleu,prf", "--json")
    for scores in json.loads(result.out).values():
        same, worse = scores["compared"]
        assert (same["p"], worse["file"]) == (1, "$bad_$") and worse["p"] < 0.01


def test_intervals_and_scores_by_length(cli, systems, sources, references):
    command = ["score", "good", "ref", "--confidence", "--by-length", "src"]
    bleu = json.loads(cli(*command, "--json").out)["bleu"]
    assert 0 < bleu["confidence"]["half_width"] < 10
    assert sum(bucket["sentences"] for bucket in bleu["by_length"]) == len(sources)
    short = [line for source, line in zip(sources, references, strict=True) if len(source.split()) <= 10]
    expected = rnnmt.score([line.replace("der ", "die ") for line in short], short)["bleu"].score
    assert bleu["by_length"][0] == {"min": 1, "max": 10, "sentences": len(short), "score": expected}
    table = cli(*command, "--compare", "$bad_$", "--plot", "length.svg").out
    assert "±" in table and "1-10" in table and "$bad_$" in Path("length.svg").read_text()
