"""Files as people save them, in every command that reads text."""

import gzip
import json
import os
import shlex
import shutil
import unicodedata
from pathlib import Path

import pytest
from support import contents, shell, start, write_lines

SOURCE = "The old man sees a dog.\nA café has seen two cats.\nThe queen needs the key.\n"
TARGET = "Der alte Mann sieht einen Hund.\nEin Mädchen hat zwei Katzen gesehen.\n"
TARGET += "Die Königin braucht den Schlüssel.\n"

COMMANDS = [
    "preprocess {a} {b} --valid {a} {b} --data {out}",
    "translate {a}",
    "translate {a} --format jsonl --alignment",
    "align {a} {b}",
    "rescore {a} {b}",
    "score {b} reference --metric bleu,chrf --normalize",
    "tokenize {a}",
    "detokenize {b}",
    "bpe learn {a} {b} --output {out}",
    "bpe apply codes {b}",
    "bpe undo {b}",
]
PARALLEL = [
    command for command in COMMANDS if command.split()[0] in ("preprocess", "align", "rescore", "score")
]
HARMLESS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "mixed": lambda text: text.replace("\n", "\r\n", 1).encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "unended": lambda text: text[:-1].encode(),
    "trailing spaces, and a comma": lambda text: text.replace("\n", "  \n").encode(),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
    "zipped.gz": lambda text: gzip.compress(text.encode()),
    **{f"stray {ord(c)}": lambda text, c=c: text.replace(" ", c).encode() for c in "\r\u2028\x85\x0c\t"},
}
JUNK = {
    "nul": lambda text: text.replace(" ", "\0 ").encode(),
    "colours": lambda text: text.replace(" ", "\x1b[0;31m ").encode(),
}
BROKEN = {
    "mac": (lambda text: text.replace("\n", "\r").encode(), "CR alone"),
    "latin": (lambda text: text.encode("latin-1"), "line 2: byte 0xe"),
    "wide": (lambda text: text.encode("utf-16"), "UTF-16"),
    "wide-without-mark": (lambda text: text.encode("utf-16-be"), "UTF-16"),
    "cut.gz": (lambda text: gzip.compress(text.encode())[:-12], "cut off"),
    "huge": (lambda text: (text + "x" * 1_000_001).encode(), "line 4: longer than 1 MB"),
}


@pytest.fixture
def call(cli, model, monkeypatch):
    """Runs one of the commands on files saved in some way, and gives its result and what it wrote."""
    monkeypatch.setenv("RNNMT_MODEL", str(model))
    Path("reference").write_text(TARGET.replace("alte", "junge"), "utf-8")
    cli("bpe", "learn", "reference", "--output", "codes")

    def run(command, name, save, source=SOURCE, target=TARGET):
        Path(f"a {name}").write_bytes(save(source))
        Path(f"b {name}").write_bytes(save(target))
        out = Path(f"out {name}")
        result = cli(*(word.format(a=f"a {name}", b=f"b {name}", out=out) for word in command.split()))
        return result, contents(out) if out.is_dir() else out.exists() and out.read_bytes()

    return run


@pytest.mark.parametrize("command", COMMANDS)
def test_a_file_as_people_save_it_gives_the_clean_result(call, command):
    clean, written = call(command, "clean", str.encode)
    assert clean.code == 0 and (clean.out or written)
    for name, save in (HARMLESS if command.startswith("score") else HARMLESS | JUNK).items():
        result, also_written = call(command, name, save)
        assert (result.code, result.out, also_written) == (0, clean.out, written), name


@pytest.mark.parametrize("command", COMMANDS)
def test_a_broken_file_is_refused_by_name_and_cause(call, command):
    for name, (save, cause) in BROKEN.items():
        result, written = call(command, name, save)
        assert result.refused(f" {name}", cause) and not written, name


@pytest.mark.parametrize("command", PARALLEL)
def test_parallel_files_must_be_equally_long_and_not_empty(call, command):
    assert call(command, "long", str.encode, target=TARGET + "\nNoch eins.\n")[0].refused("5 lines", "has 3")
    assert call(command, "padded", str.encode, target=TARGET + "\n \n")[0].code == 0
    Path("reference").write_bytes(b"")
    assert call(command, "nothing", lambda text: b"")[0].refused("empty")


def test_blank_lines_stay_in_place(call):
    source, target = "A dog.\n\n \t\nA cat.\n", "Ein Hund.\nAllein.\n\nEine Katze.\n"
    for command in (
        "translate {a}",
        "translate {a} --alignment",
        "translate {a} --search sample",
        "align {a} {b}",
    ):
        lines = call(command, "blank", str.encode, source, target)[0].lines
        assert [bool(line) for line in lines] == [True, False, False, True]
    lines = call("translate {a} --nbest 1", "blank", str.encode, source, target)[0].lines
    assert [line.split()[0] for line in lines] == list("0123")
    assert len(call("rescore {a} {b}", "blank", str.encode, source, target)[0].lines) == 4


def test_plain_cuts_only_a_very_long_line_and_lists_take_it_whole(cli, model, sources):
    lines, command = ["A dog.", " ".join(sources[:10])], ["translate", "-m", model, "--plain"]
    parts, result = cli(*command, stdin=sources[:10]), cli(*command, stdin=lines)
    assert result.lines[1] == " ".join(parts.lines) and "warning: line 2 " in result.err
    for flags in (["--no-split"], ["--nbest", 1]):
        whole = cli(*command, "-b", 1, *flags, stdin=lines)
        assert len(whole.lines) == 2 and not whole.err
        assert cli(*command, *flags, stdin=["", "dog " * 2001]).refused("line 2", "at most 2000")


def test_markup_and_separators_are_ordinary_text(cli):
    words = [
        "</s>",
        "<unk>",
        "@@",
        "|||",
        "▁",
        "[bold]",
        ":smile:",
        "<script>",
        "10²",
        "，？",
        "a\u200cb",
        "$x_$",
    ]
    lines = [f"{first} {second}" for first in words for second in words]
    write_lines("text", lines)
    cli("preprocess", "text", "text", "--valid", "text", "text", "--subword", "word")
    cli(
        "train",
        "--steps",
        150,
        "--hidden-size",
        32,
        "--dropout",
        0,
        "--word-dropout",
        0,
        "--threads",
        1,
        "--slots",
        0,
    )
    assert cli("translate", "text", "--plain").lines == lines
    assert {line.count("|||") for line in cli("translate", "text", "--nbest", 2).lines} == {3}
    assert [
        json.loads(line)["source"] for line in cli("translate", "text", "--format", "jsonl").lines
    ] == lines
    shown = cli("align", "text", "text", "--show", "--plot-lines", "1-12").err
    assert all(word in shown for word in words)


def test_unseen_characters_shift_nothing(cli, model, translator):
    lines = cli(
        "translate", "-m", model, "--precision", "float32", stdin=["Жук 🐞 猫", "A dog sees a cat."]
    ).lines
    assert lines[0] and lines[1:] == translator.translate(["A dog sees a cat."])


def test_pipes_and_an_ascii_locale(call, model, tmp_path):
    expected = call("translate {a}", "clean", str.encode)[0].out
    script = f"rnnmt translate -m {shlex.quote(str(model))} <(cat 'a clean')"
    assert shell(script, tmp_path, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0") == expected


def test_translate_answers_as_a_co_process_and_ctrl_c_ends_it_quietly(model):
    with start("translate", "-m", model) as process:
        for line in (b"A dog\rsees a cat.\n", b"\n"):
            process.stdin.write(line)
            process.stdin.flush()
            assert bool(process.stdout.readline().strip()) == bool(line.strip())
        process.send_signal(2)
        assert (process.wait(60), process.stderr.read()) == (130, b"")


@pytest.mark.parametrize("command", ["translate -b 1", "tokenize", "score --sentence text"])
def test_a_closed_pipe_ends_a_command_quietly(model, tmp_path, command):
    write_lines(tmp_path / "text", ["A dog."] * 20)
    reading, writing = os.pipe()
    os.close(reading)
    with start(
        *command.split(), "text", stdout=writing, cwd=tmp_path, env={"RNNMT_MODEL": str(model)}
    ) as process:
        os.close(writing)
        assert (process.stderr.read(), process.wait(60)) == (b"", 0)


def test_a_model_folder_can_be_moved(cli, model):
    shutil.copytree(model, "my models/one, two")
    assert cli("translate", "-m", "my models/one, two", stdin=["A dog."]) == cli(
        "translate", "-m", model, stdin=["A dog."]
    )
