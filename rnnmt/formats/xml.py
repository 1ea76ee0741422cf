"""What TMX and XLIFF share: safe parsing, and inline codes as tags in plain text."""

import copy
import io
import re
from collections.abc import Iterator, Sequence
from typing import Any

from lxml import etree

from rnnmt.errors import RnnmtError
from rnnmt.options import PathLike
from rnnmt.text.lines import display_name, open_bytes
from rnnmt.text.spans import structure

Element = Any
XML = "{http://www.w3.org/XML/1998/namespace}"

# Nothing is read from outside the file. The parser's own limits stay: 256 levels, and 10 MB in a text.
_SAFELY = {"resolve_entities": "internal", "no_network": True, "load_dtd": False, "strip_cdata": False}
_TRANSPARENT = ("hi", "mrk", "sub")
_OPENING, _CLOSING = ("bpt", "bx", "sc", "sm"), ("ept", "ex", "ec", "em")
_TAG = re.compile(r"(</?(?:g|x)\.\d+/?>)")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def name_of(element: Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def child(element: Element, name: str) -> Element | None:
    return next(element.iterchildren(f"{{*}}{name}"), None)


def _broken(path: PathLike, error: Any) -> RnnmtError:
    cause = re.sub(
        r",? (line \d+, column \d+|use XML_PARSE_HUGE.*|see xmlCtxt.*)", "", error.msg or ""
    ).strip()
    return RnnmtError(f"{display_name(path)}, line {max(1, error.lineno or 1)}: not valid XML ({cause})")


def stream(path: PathLike, names: Sequence[str]) -> Iterator[Element]:
    """Each element with one of `names`. It still has its ancestors, but what came before it is gone."""
    with open_bytes(path) as file:
        try:
            for _, element in etree.iterparse(file, tag=[f"{{*}}{name}" for name in names], **_SAFELY):
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
        except etree.XMLSyntaxError as error:
            raise _broken(path, error) from None


def parse(path: PathLike, content: bytes) -> Any:
    try:
        return etree.parse(io.BytesIO(content), etree.XMLParser(**_SAFELY))
    except etree.XMLSyntaxError as error:
        raise _broken(path, error) from None


class Codes:
    """The inline codes of a source, as numbered tags. Its target's codes get the same numbers."""

    def __init__(self, for_writing: bool = False) -> None:
        self._for_writing = for_writing
        self._numbers: dict[tuple[str, str], int] = {}
        self._elements: dict[str, Element] = {}

    def text(self, element: Element, known: bool = False) -> str:
        """With `known`, its codes are not the ones to write."""
        self._seen: dict[tuple[str, str], int] = {}
        elements = dict(self._elements)
        text = self._text(element)
        self._elements = elements if known else self._elements
        return text

    def _text(self, element: Element) -> str:
        return (element.text or "") + "".join(self._code(each) + (each.tail or "") for each in element)

    def _code(self, element: Element) -> str:
        name = name_of(element)
        if not name:  # a comment
            return ""
        locked = element.get("translate") == "no" or element.get("mtype") == "protected"
        if not self._for_writing:
            if name in _TRANSPARENT:
                return self._text(element)
            native = element.text or ""
            if name != "g" and name != "pc" and [span.text for span in structure(native)] == [native]:
                return native
        if name in ("g", "pc", "mrk") and not locked:
            number = self._number("g", element)
            self._elements[f"<g.{number}>"] = element
            return f"<g.{number}>{self._text(element)}</g.{number}>"
        form = "<g.{}>" if name in _OPENING else "</g.{}>" if name in _CLOSING else "<x.{}/>"
        tag = form.format(self._number(form, element))
        self._elements[tag] = element
        return tag

    def _number(self, form: str, element: Element) -> int:
        """The same for an opening code and its closing one, and otherwise new for each."""
        link = next(filter(None, map(element.get, ("startRef", "rid", "i", "id", "x", "mid"))), "")
        count = self._seen[form, link] = self._seen.get((form, link), 0) + 1
        return self._numbers.setdefault((form.replace("</", "<"), f"{link} {count}"), len(self._numbers) + 1)

    def write(self, text: str, target: Element) -> None:
        """Give `target` this text, with a copy of the source's code for each tag."""
        del target[:]
        target.text, stack, unused = None, [target], dict(self._elements)
        for part in _TAG.split(_NOT_XML.sub("", text)):
            parent = stack[-1]
            if (original := unused.pop(part, None)) is not None:
                parent.append(code := copy.deepcopy(original))
                code.tail = None
                if part.startswith("<g") and name_of(code) not in _OPENING:
                    code.text, code[:] = None, []
                    stack.append(code)
            elif part.startswith("</g.") and part.replace("/", "") in self._elements and len(stack) > 1:
                stack.pop()
            elif len(parent):
                parent[-1].tail = (parent[-1].tail or "") + part
            else:
                parent.text = (parent.text or "") + part
