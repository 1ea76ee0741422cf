"""XLIFF 1.2 and 2.x."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator, Mapping

from lxml import etree

from rnnmt.errors import RnnmtError, UsageError
from rnnmt.formats import xml
from rnnmt.formats.document import Entry, Status
from rnnmt.formats.units import Languages, Unit
from rnnmt.formats.xml import Codes, Element, child, name_of
from rnnmt.options import PathLike
from rnnmt.text.lines import display_name, read_bytes

_HOLDERS = ("trans-unit", "segment")  # of a source and its target, in version 1 and in version 2
_SUBSTATE = "rnnmt:needs-review"


def _inherited(element: Element, *names: str) -> str | None:
    values = (each.get(name) for each in (element, *element.iterancestors()) for name in names)
    return next(filter(None, values), None)


def _has_content(target: Element | None) -> bool:
    return target is not None and (
        bool("".join(target.itertext()).strip()) or any(name_of(each) not in ("", "mrk") for each in target)
    )


def _status(holder: Element) -> Status:
    target = child(holder, "target")
    if _inherited(holder, "translate") == "no" or not _has_content(child(holder, "source")):
        return "locked"
    if target is None or not _has_content(target):
        return "untranslated"
    state = target.get("state") or holder.get("state") or ""
    if state in ("new", "needs-translation", "initial"):
        return "untranslated"
    return "unreviewed" if state.startswith("needs-") or holder.get("subState") == _SUBSTATE else "finished"


def _context(holder: Element) -> str:
    return _inherited(holder, "resname") or holder.getparent().get("name") or ""


def _languages(holder: Element) -> tuple[str | None, str | None]:
    return _inherited(holder, "source-language", "srcLang"), _inherited(holder, "target-language", "trgLang")


def _segments(holder: Element) -> list[tuple[Element, Element]]:
    """A source and its target, or their sentences if both are marked alike."""
    source, target, segmented = (child(holder, name) for name in ("source", "target", "seg-source"))
    sides = [
        {}
        if side is None
        else {each.get("mid"): each for each in side.iter("{*}mrk") if each.get("mtype") == "seg"}
        for side in (segmented, target)
    ]
    if sides[0] and sides[0].keys() == sides[1].keys():
        return [(each, sides[1][key]) for key, each in sides[0].items()]
    return [(source, target)]


def read_xliff(path: PathLike, languages: Languages) -> Iterator[Unit]:
    for unit in xml.stream(path, ("trans-unit", "unit")):
        for holder in [unit] if name_of(unit) == "trans-unit" else unit.iterchildren("{*}segment"):
            direction, status = languages.direction(*_languages(holder), display_name(path)), _status(holder)
            if not direction or status != "finished":
                yield Unit("", "", holder.sourceline, skipped=status if direction else "language")
                continue
            for pair in _segments(holder):
                source, target = list(map(Codes().text, pair))[::direction]
                yield Unit(source, target, holder.sourceline, _context(holder))


class Xliff:
    def __init__(self, path: PathLike) -> None:
        self._name, self._content = display_name(path), read_bytes(path)
        self._tree = xml.parse(path, self._content)
        root = self._tree.getroot()
        if name_of(root) != "xliff":
            raise RnnmtError(f"{self._name} is not XLIFF: its outermost element is <{name_of(root)}>")
        self.language: str | None = None
        self.entries: list[Entry] = []
        self._holders: dict[str, tuple[Element, Element, Codes]] = {}
        seen: Counter[str] = Counter()
        for holder in root.iter(*(f"{{*}}{name}" for name in _HOLDERS)):
            if (source := child(holder, "source")) is None:
                continue
            path_ids = [
                each.get("id") or each.get("original") or ""
                for each in (holder, *holder.iterancestors("{*}unit", "{*}file"))
            ]
            key = "/".join(filter(None, reversed(path_ids)))
            seen[key] += 1
            key += f"/{seen[key]}" * (seen[key] > 1)
            status, target, segmented = _status(holder), child(holder, "target"), child(holder, "seg-source")
            codes = Codes(for_writing=True)
            self._holders[key] = holder, source, codes
            text = codes.text(source if segmented is None else segmented)
            self.entries.append(
                Entry(
                    key,
                    text,
                    "" if target is None else codes.text(target, known=True),
                    _context(holder),
                    status,
                    holder.sourceline,
                )
            )
            self.language = self.language or _languages(holder)[1]

    def filled(self, translations: Mapping[str, str], language: str | None) -> bytes:
        if not translations:
            return self._content
        for key, text in translations.items():
            holder, source, codes = self._holders[key]
            old = name_of(holder) == "trans-unit"
            target = child(holder, "target")
            target = _new_target(holder, source) if target is None else target
            codes.write(text, target)
            (target if old else holder).attrib.update(
                {"state": "needs-review-translation"}
                if old
                else {"state": "translated", "subState": _SUBSTATE}
            )
            if not _languages(holder)[1] and language:
                owner = next(holder.iterancestors("{*}file" if old else "{*}xliff"), holder)
                owner.set("target-language" if old else "trgLang", language.replace("_", "-"))
            elif not _languages(holder)[1] and not old:
                raise UsageError(f"{self._name} and the model name no target language: add --tgt-lang")
        return self._serialised()

    def _serialised(self) -> bytes:
        """With the original's encoding, declaration and line ends, which a parser forgets."""
        encoding = self._tree.docinfo.encoding
        for mark, name in ((codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be")):
            encoding = name if self._content.startswith(mark) else encoding
        original, root = self._content.decode(encoding), self._tree.getroot()
        before = re.match(r"(?:[^<]++|<!--.*?-->|<[?!][^>]*+>)*+", original, re.S)
        body = etree.tostring(root, encoding="unicode")
        after = re.split(r"</(?:[\w.-]+:)?xliff\s*>", original)[-1]
        newline = "\r\n" if "\r\n" in original else "\n"
        return ((before[0] if before else "") + body.replace("\n", newline) + after).encode(
            encoding, "xmlcharrefreplace"
        )


def _new_target(holder: Element, source: Element) -> Element:
    """After the source, and indented like it."""
    target = holder.makeelement(source.tag.removesuffix("source") + "target")
    if space := source.get(f"{xml.XML}space"):
        target.set(f"{xml.XML}space", space)
    last = child(holder, "seg-source")
    last = source if last is None else last
    indent = holder.text if source.getprevious() is None else source.getprevious().tail
    holder.insert(holder.index(last) + 1, target)
    target.tail, last.tail = last.tail, indent
    return target
