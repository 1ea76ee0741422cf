import ast
import subprocess
import sys

import pytest
from support import ROOT

import rnnmt

LAYERS = [
    *("__main__", "cli", "plots", "training", "translator", "search", "data", "alignment", "model"),
    *("metrics", "text", "storage", "results", "config", "options", "machine", "errors"),
]


def test_imports_point_down_the_layers():
    for path in (ROOT / "rnnmt").rglob("*.py"):
        own = path.relative_to(ROOT / "rnnmt").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))) if own != "__init__" else ():
            if isinstance(node, ast.ImportFrom) and node.module.startswith("rnnmt."):
                assert LAYERS.index(node.module.split(".")[1]) >= LAYERS.index(own), (path, node.module)


def test_public_names_all_load():
    assert sorted(rnnmt._PUBLIC) == sorted(rnnmt.__all__)
    assert [getattr(rnnmt, name).__name__ for name in rnnmt.__all__] == rnnmt.__all__
    with pytest.raises(AttributeError):
        rnnmt.no_such_name  # noqa: B018


def test_help_scoring_and_text_commands_leave_torch_out(toy, model, tmp_path):
    text = str(toy / "valid.de")
    commands = [
        ["--help"],
        ["train", "--help"],
        ["score", text, text],
        ["tokenize", text],
        ["bpe", "undo", text],
        ["preprocess", text, text],
        ["info", str(model)],
    ]
    script = f"""
import sys, rnnmt
from rnnmt.cli.main import run
assert not any(map(run, {commands})) and "torch" not in sys.modules"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True).returncode == 0
