"""Reading gettext's catalogues, .po and .mo."""

import gettext
import re
import struct
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polib

from rnnmt.errors import RnnmtError
from rnnmt.formats.units import Languages, Unit
from rnnmt.options import PathLike
from rnnmt.text.file_kinds import MO_MAGIC
from rnnmt.text.lines import display_name, read_bytes

_CHARSET = re.compile(rb"Content-Type:[^\n]*charset=([\w.:-]+)")
_STRING_LINE = re.compile(r'\s*(?:msg(?:ctxt|id|id_plural|str(?:\[\d+\])?)\s*)?"(?:[^"\\]|\\.)*+"\s*')


def decode(content: bytes, name: str) -> tuple[str, str]:
    """The text of a .po file, and the charset that it declares."""
    found = _CHARSET.search(content)
    charset = found[1].decode() if found and found[1] != b"CHARSET" else "UTF-8"
    try:
        return content.decode(charset), charset
    except LookupError:
        raise RnnmtError(
            f"{name} declares the unknown charset {charset}: mend its Content-Type line"
        ) from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise RnnmtError(
            f"{name}, line {line}: byte 0x{content[error.start]:02x} is not {charset}, the file's charset;"
            " save it as that, or mend its Content-Type line"
        ) from None


def _through_file(content: bytes, reader: Any, **options: str) -> Any:
    """Given a string, polib would also end lines at U+2028 and the like."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "catalogue")
        path.write_bytes(content)
        return reader(str(path), **options)


def parse_po(text: str, name: str) -> Any:
    text = text.removeprefix("\ufeff")
    for number, line in enumerate(text.split("\n"), 1):  # polib would let a broken string pass, and cut it
        if line.strip() and not line.lstrip().startswith("#") and not _STRING_LINE.fullmatch(line):
            raise RnnmtError(
                f"{name}, line {number}: not a comment, or a keyword and a string with both its quotes"
            )
    try:
        return _through_file(text.encode(), polib.pofile, encoding="utf-8")
    except OSError as error:
        place = re.search(r"\(line (\d+)\)", str(error))
        raise RnnmtError(
            f"{name}, line {place[1] if place else 1}: not valid gettext syntax; check it with msgfmt"
        ) from None


def plural_forms(rule: str, name: str) -> list[list[int]]:
    """For each form of a Plural-Forms header, the numbers up to 200 that take it."""
    found = re.search(r"nplurals\s*=\s*(\d{1,2})\s*;\s*plural\s*=\s*([^;]+)", rule)
    try:
        choose = gettext.c2py(found[2] if found else "")
        return [[n for n in range(201) if choose(n) == form] for form in range(int(found[1]) if found else 0)]
    except (ValueError, ZeroDivisionError):
        raise RnnmtError(
            f"{name}: its header's Plural-Forms is not valid; mend or remove that line"
        ) from None


def has_rule(catalogue: Any) -> bool:
    return bool(re.search(r"nplurals\s*=\s*\d", catalogue.metadata.get("Plural-Forms", "")))


def read_catalogue(path: PathLike, languages: Languages) -> Iterator[Unit]:
    name, content = display_name(path), read_bytes(path)
    if content[:4] in MO_MAGIC:
        try:
            catalogue = _through_file(content, polib.mofile)
        except (OSError, ValueError, LookupError, struct.error):
            raise RnnmtError(f"{name} is a damaged or cut-off .mo file: make it again with msgfmt") from None
    else:
        catalogue = parse_po(decode(content, name)[0], name)
    header = catalogue.metadata
    direction = languages.direction(header.get("X-Source-Language"), header.get("Language"), name)
    forms = plural_forms(header["Plural-Forms"], name) if has_rule(catalogue) else [[1], [100]]
    one, many = (next((form for form, numbers in enumerate(forms) if n in numbers), 0) for n in (1, 100))
    for number, entry in enumerate(catalogue, 1):
        pairs = [(entry.msgid, entry.msgstr)]
        if entry.msgid_plural:
            pairs = [(entry.msgid, entry.msgstr_plural.get(one, ""))] * (one != many)
            pairs.append((entry.msgid_plural, entry.msgstr_plural.get(many, "")))
        for pair in pairs:
            reasons = {
                "language": not direction,
                "obsolete": entry.obsolete,
                "untranslated": not pair[1],
                "unreviewed": "fuzzy" in getattr(entry, "flags", ()),
            }
            source, target = pair[:: direction or 1]
            skipped = next((reason for reason, holds in reasons.items() if holds), "")
            yield Unit(
                source, target, getattr(entry, "linenum", None) or number, entry.msgctxt or "", skipped
            )
