"""HTML as plain text with simple tags, and back. Only text is translated, and it never becomes markup."""

import html
import itertools
import re
from html.parser import HTMLParser

_KEPT = ("script", "style", "code", "kbd", "samp", "textarea", "svg", "math")
_VOID = ("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr")


class Page(HTMLParser):
    def __init__(self, source: str) -> None:
        super().__init__(convert_charrefs=True)
        self._lines = [0, *itertools.accumulate(len(line) + 1 for line in source.split("\n"))]
        self._events: list[
            tuple[int, str, str]
        ] = []  # where each piece begins, its form, and its name or text
        self._kept: list[str] = []  # the element that is being passed over, once for each level of it
        self._preformatted = 0
        self.feed(source)
        self.close()
        self._label = next(f"n{n}x" for n in itertools.count() if f"n{n}x" not in html.unescape(source))
        ends = [start for start, _, _ in self._events[1:]] + [len(source)]
        self._markup = [source[start:end] for (start, _, _), end in zip(self._events, ends, strict=False)]
        self.text = "".join(
            form.format(f"{name} {self._label}={number}") if form else name
            for number, (_, form, name) in enumerate(self._events)
        )

    def _note(self, form: str, name: str) -> None:
        if not self._kept:
            line, column = self.getpos()
            self._events.append(
                (self._lines[line - 1] + column, form, re.sub(r"[^\w]", "x", name) if form else name)
            )

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: (value or "").lower() for name, value in attrs}
        kept = (
            tag in _KEPT
            or attributes.get("translate") == "no"
            or "notranslate" in attributes.get("class", "").split()
        )
        self._note("<{}/>" if kept or tag in _VOID else "<{}>", "hr" if tag in ("script", "style") else tag)
        self._preformatted += tag == "pre"
        if tag not in _VOID and (self._kept[:1] == [tag] or (kept and not self._kept)):
            self._kept.append(tag)

    def handle_endtag(self, tag: str) -> None:
        self._note("</{}>", tag)
        self._preformatted -= tag == "pre"
        if self._kept[:1] == [tag]:
            self._kept.pop()

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._note("<{}/>", tag)

    def handle_data(self, data: str) -> None:
        """A line break within a sentence is only a space."""
        flowing = self._preformatted <= 0 and data.strip()
        self._note("", re.sub(r"[ \t\r\n]+", " ", data) if flowing else data)

    def handle_comment(self, data: str) -> None:
        self._note("<{}/>", "x")

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]

    def with_text(self, translation: str) -> str:
        parts = re.split(rf"</?\w+ {self._label}=(\d+)/?>", translation)
        return "".join(
            self._markup[int(part)] if index % 2 else html.escape(part, False)
            for index, part in enumerate(parts)
        )
