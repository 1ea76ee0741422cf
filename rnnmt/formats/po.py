"""Filling in a .po or .pot file. Only the lines that must change are written anew."""

import re
from collections.abc import Mapping
from typing import Any

import polib

from rnnmt.errors import RnnmtError, UsageError
from rnnmt.formats.catalogues import decode, has_rule, parse_po, plural_forms
from rnnmt.formats.document import Entry, Status
from rnnmt.options import PathLike
from rnnmt.text.file_kinds import MO_MAGIC
from rnnmt.text.lines import display_name, read_bytes
from rnnmt.text.spans import structure

_PLURAL = " (plural)"
_STRING = r'[ \t]*"[^\n]*\n(?:\s*"[^\n]*\n)*+'
_BLOCK = re.compile(
    rf"(?P<comments>(?:^[ \t]*#(?![|~])[^\n]*\n)*+)(?P<source>(?:[ \t]*#\|[^\n]*\n)*+"
    rf"(?:\s*msgctxt{_STRING})?\s*^[ \t]*msgid{_STRING}(?:\s*msgid_plural{_STRING})?)"
    rf"(?P<target>(?:\s*msgstr(?:\[\d+\])?{_STRING})*+)|(?:^[ \t]*#(?![|~])[^\n]*\n)++",
    re.M,
)
_FORM = re.compile(rf"\s*msgstr\[(\d+)\]{_STRING}")


def _key(entry: Any) -> str:
    return (
        entry.msgid if entry.msgctxt is None else f"{entry.msgctxt}\x04{entry.msgid}"
    )  # as gettext joins them


def _field(keyword: str, text: str) -> str:
    lines = [f'"{polib.escape(line)}"\n' for line in re.findall(r"[^\n]*\n|[^\n]+", text)]
    return f"{keyword} {lines[0]}" if len(lines) == 1 else f'{keyword} ""\n' + "".join(lines)


def _rule_of(language: str | None) -> str | None:
    from babel import UnknownLocaleError
    from babel.messages.plurals import get_plural

    try:
        return get_plural((language or "").replace("-", "_")).plural_forms if language else None
    except (UnknownLocaleError, ValueError):
        return None


class Po:
    def __init__(self, path: PathLike) -> None:
        self._name, self._content = display_name(path), read_bytes(path)
        if self._content[:4] in MO_MAGIC:
            raise RnnmtError(
                f"{self._name} is a compiled catalogue: give its .po file, or make one with msgunfmt"
            )
        self._text, self._charset = decode(self._content, self._name)
        self._catalogue = parse_po(self._text, self._name)
        self._messages = [entry for entry in self._catalogue if not entry.obsolete]
        self.language: str | None = self._catalogue.metadata.get("Language") or None
        forms = self._forms(self.language) or [[1], [2]]
        self.entries = [entry for message in self._messages for entry in self._entries(message, forms)]

    def _forms(self, language: str | None) -> list[list[int]] | None:
        rule = self._catalogue.metadata["Plural-Forms"] if has_rule(self._catalogue) else _rule_of(language)
        return plural_forms(rule, self._name) if rule else None

    @staticmethod
    def _form_keys(message: Any, forms: list[list[int]]) -> list[str]:
        """For each form, the entry that fills it. A form that also serves 21 or 101 needs the number."""
        singular, plural = (
            {span.text for span in structure(text)} for text in (message.msgid, message.msgid_plural)
        )
        positional = "python-format" in message.flags and any(
            span.ordered for span in structure(message.msgid_plural)
        )
        return [
            _key(message)
            if 1 in numbers
            and len(forms) > 1
            and (singular == plural or (len(numbers) < 3 and singular < plural and not positional))
            else _key(message) + _PLURAL
            for numbers in forms
        ]

    def _entries(self, message: Any, forms: list[list[int]]) -> list[Entry]:
        texts = {_key(message): (message.msgid, [message.msgstr])}
        if message.msgid_plural:
            keys = self._form_keys(message, forms)
            texts = {
                key: (
                    source,
                    [message.msgstr_plural.get(form, "") for form, own in enumerate(keys) if own == key],
                )
                for key, source in (
                    (_key(message), message.msgid),
                    (_key(message) + _PLURAL, message.msgid_plural),
                )
            }
        entries = []
        for key, (source, targets) in texts.items():
            status: Status = (
                "untranslated" if not all(targets) else "unreviewed" if message.fuzzy else "finished"
            )
            if targets:
                entries.append(
                    Entry(
                        key,
                        source,
                        targets[-1],
                        message.msgctxt or "",
                        status if source else "locked",
                        message.linenum or 1,
                    )
                )
        return entries

    def filled(self, translations: Mapping[str, str], language: str | None) -> bytes:
        language, forms = self.language or language, self._forms(self.language or language)
        newline, mark = "\r\n" if "\r\n" in self._text else "\n", "\ufeff" * self._text.startswith("\ufeff")
        text = self._text.removeprefix(mark).replace("\r\n", "\n")
        text += "\n" * (not text.endswith("\n"))
        blocks = [block for block in _BLOCK.finditer(text) if block["source"]]
        header = next((one for one in blocks if re.fullmatch(r'\s*msgid\s*""\s*', one["source"])), None)
        blocks = [block for block in blocks if block is not header]
        if len(blocks) != len(self._messages):
            raise RnnmtError(f"{self._name} is laid out unusually: pass it through msgcat first")
        changes = [
            (block, _marked(block["comments"]) + block["source"] + target)
            for block, message in zip(blocks, self._messages, strict=True)
            if (target := self._target(message, block["target"], translations, forms))
        ]
        added = "".join(translations.values())
        charset = (
            self._charset if added.encode(self._charset, "ignore").decode(self._charset) == added else "UTF-8"
        )
        if fields := self._header(header["target"] if header else "", language, charset):
            changes += [(header, header["comments"] + header["source"] + fields)] if header else []
        if not changes and not fields:
            return self._content
        parts, last = [] if header else [f'msgid ""\n{fields}\n'], 0
        for block, new in sorted(changes, key=lambda change: change[0].start()):
            parts += [text[last : block.start()], new]
            last = block.end()
        return (mark + "".join([*parts, text[last:]]).replace("\n", newline)).encode(charset)

    def _target(
        self, message: Any, old: str, translations: Mapping[str, str], forms: list[list[int]] | None
    ) -> str:
        key = _key(message)
        if not message.msgid_plural:
            return _field("msgstr", translations[key]) if key in translations else ""
        if key not in translations and key + _PLURAL not in translations:
            return ""
        if not forms:
            raise UsageError(
                f"{self._name} has plurals, and no rule for them: add --tgt-lang, or a Plural-Forms header"
            )
        existing = {
            int(form[1]): form[0] for form in _FORM.finditer(old) if message.msgstr_plural[int(form[1])]
        }
        again = message.fuzzy and len(existing) >= len(forms)
        anything = translations.get(key + _PLURAL) or translations[key]
        return "".join(
            existing[form]
            if form in existing and not again
            else _field(f"msgstr[{form}]", translations.get(own, anything))
            for form, own in enumerate(self._form_keys(message, forms))
        )

    def _header(self, old: str, language: str | None, charset: str) -> str:
        """Its msgstr with what it lacked, or nothing if it lacked nothing."""
        fields, wanted = self._catalogue.metadata, {}
        if language and not fields.get("Language"):
            wanted["Language"] = language.replace("-", "_")
        if f"charset={charset}" not in fields.get("Content-Type", ""):
            wanted["Content-Type"] = f"text/plain; charset={charset}"
        if not has_rule(self._catalogue) and (rule := _rule_of(language)):
            wanted["Plural-Forms"] = rule
        text = old or 'msgstr ""\n'
        for name, value in wanted.items():
            line = f'"{name}: {value}\\n"\n'
            text, count = re.subn(rf'^"{name}:[^\n]*\\n"\n', lambda _: line, text, count=1, flags=re.M)  # noqa: B023
            if not count and name in fields:  # it is not on a line of its own
                return _field(
                    "msgstr", "".join(f"{key}: {each}\n" for key, each in (fields | wanted).items())
                )
            text += "" if count else line
        return text if wanted else ""


def _marked(comments: str) -> str:
    if re.search(r"^#,.*\bfuzzy\b", comments, re.M):
        return comments
    marked, count = re.subn(r"^#,", "#, fuzzy,", comments, count=1, flags=re.M)
    return marked if count else comments + "#, fuzzy\n"
