"""Tables: TSV, CSV and `a ||| b`."""

import csv
import functools
import itertools
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence

from rnnmt.errors import RnnmtError, UsageError
from rnnmt.formats.units import Languages, Unit, base_language
from rnnmt.options import PathLike
from rnnmt.text.file_kinds import plain_name
from rnnmt.text.lines import display_name, read_lines

Row = tuple[int, list[str]]  # the line on which it begins, and its cells

_SAMPLE = 200  # lines from which the layout is read
_HEADER_ROWS = 10  # within which a header must come
_LONGEST_CELL = 50  # lines, in a TSV
_SIDES = {
    **dict.fromkeys(("source", "src", "source text", "source term", "term", "original", "msgid"), 0),
    **dict.fromkeys(("target", "tgt", "trg", "target text", "target term", "translation", "msgstr"), 1),
}
_CODE = re.compile(r"([a-z]{2,3})([-_][a-z0-9]{2,4}){0,2}")
_NOT_TEXT = re.compile(r"[\W\d]*")


def _csv_rows(lines: Iterable[str], delimiter: str, name: str) -> Iterator[Row]:
    reader, start = (
        csv.reader(
            (line.replace("\r", " ") + "\n" for line in lines),
            delimiter=delimiter,
            strict=True,
            skipinitialspace=True,
        ),
        1,
    )
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise RnnmtError(
            f'{name}, line {start}: not valid CSV ({error}); close each quoted cell, and double a " within'
        ) from None


def _tsv_rows(lines: Iterable[str], sample: Sequence[str]) -> Iterator[Row]:
    """A quote is text, unless its cell is quoted as a spreadsheet would, for a reason that it would have."""
    cells = [
        cell for line in sample if "\t" in line for cell in line.split("\t") if not _NOT_TEXT.fullmatch(cell)
    ]
    always = all(cell[0] == '"' or cell[-1] == '"' for cell in cells)
    reasons = set('"\n\t') | {
        mark for mark in ",;" if not any(mark in cell and '"' not in cell for cell in cells)
    }
    numbered, ahead = enumerate(lines, 1), deque[tuple[int, str]]()
    while row := (ahead.popleft() if ahead else next(numbered, None)):
        number, line = row
        if line.startswith('"') or '\t"' in line:
            ahead.extend(itertools.islice(numbered, _LONGEST_CELL - len(ahead)))
            texts = [line, *(text for _, text in ahead)]
            reader = csv.reader(
                (text.replace("\r", " ") + "\n" for text in texts), delimiter="\t", strict=True
            )
            try:
                quoted = next(reader)
            except csv.Error:
                quoted = []
            swallows_rows = reader.line_num > 1 and any("\t" in cell for cell in quoted)
            if quoted and not swallows_rows and (always or any(reasons & set(cell) for cell in quoted)):
                for _ in range(reader.line_num - 1):
                    ahead.popleft()
                yield number, quoted
                continue
        yield number, line.split("\t")


def _rows(path: PathLike) -> Iterator[Row]:
    lines, name = read_lines(path), display_name(path)
    sample = list(itertools.islice(lines, _SAMPLE))
    lines = itertools.chain(sample, lines)

    def evenness(delimiter: str) -> tuple[int, int]:
        """How many rows have the commonest width, of two or more."""
        rows = csv.reader((line[:10000].replace("\r", " ") + "\n" for line in sample), delimiter=delimiter)
        return max(
            ((count, width) for width, count in Counter(map(len, rows)).items() if width > 1), default=(0, 0)
        )

    tabs, bars = (sum(mark in line for line in sample) for mark in ("\t", "|||"))
    ending = plain_name(path).rpartition(".")[2]
    if bars > tabs and ending != "csv":
        return ((number, line.split("|||")) for number, line in enumerate(lines, 1))
    if tabs and ending != "csv":
        return _tsv_rows(lines, sample)
    try:
        delimiter = max("\t;,", key=lambda each: evenness(each)[0])
        even = evenness(delimiter)[0]
    except csv.Error:
        delimiter, even = ",", len(sample)
    # In a file that is not named as CSV, commas are more likely to be prose.
    if not even or (ending != "csv" and even < 0.9 * sum(map(bool, sample)) - (ending != "tsv") * 3):
        return ((number, [line]) for number, line in enumerate(lines, 1))
    return _tsv_rows(lines, sample) if delimiter == "\t" else _csv_rows(lines, delimiter, name)


@functools.cache
def _language_names(wanted: tuple[str | None, ...]) -> dict[str, str]:
    """Codes and names to codes. Names are English, or in one of the wanted or the commonest languages."""
    from babel import Locale, localedata

    own = [base_language(code) for code in wanted if code]
    names = {code: code for code in own}
    for language in filter(localedata.exists, dict.fromkeys(["en", *own, "de", "fr", "es"])):
        for code, name in Locale(language).languages.items():
            if "_" not in code:
                names |= {name.lower(): code} | (
                    {code: code} if len(code) == 2 and code not in ("id", "no") else {}
                )
    return names


def _language(heading: str, languages: Languages) -> str | None:
    """The code that a column's heading stands for, as in `de`, `pt_BR`, `German` or `Text (de)`."""
    text = heading.strip().lower()
    if len(text) > 40:
        return None
    names = _language_names((languages.source, languages.target))
    for part in (text, *re.findall(r"\(([^()]*)\)", text), text.partition(" (")[0]):
        if (code := _CODE.fullmatch(part)) and code[1] in names:
            return part if names[code[1]] == code[1] else names[code[1]]
        if part in names:
            return names[part]
    return None


def by_headings(headings: Sequence[str], languages: Languages, name: str) -> tuple[int, int] | None:
    """The two columns, if these cells are a header."""
    plain = [heading.strip().lower() for heading in headings]
    if languages.columns:
        wanted = [each.strip().lower() for each in languages.columns.split(",")]
        if all(each in plain or each.isdigit() for each in wanted) and not "".join(wanted).isdigit():
            first, second = (plain.index(each) if each in plain else int(each) - 1 for each in wanted)
            return first, second
        return None
    sides = [_SIDES.get(re.sub(r"\s*\(.*", "", heading).replace("_", " ")) for heading in plain]
    codes = {index: code for index, heading in enumerate(plain) if (code := _language(heading, languages))}
    if len(set(codes.values())) > 1:
        if not (chosen := languages.choose(list(codes.values()), name)):
            raise languages.missing(list(codes.values()), name)
        return list(codes)[chosen[0]], list(codes)[chosen[1]]
    return (sides.index(0), sides.index(1)) if 0 in sides and 1 in sides else None


def _numbered_columns(languages: Languages, sample: Sequence[Row], name: str) -> tuple[int, int] | None:
    wanted = [each.strip() for each in (languages.columns or "").split(",")]
    if not languages.columns:
        return None
    width = max((len(cells) for _, cells in sample), default=0)
    if not all(each.isdigit() and 1 <= int(each) <= width for each in wanted):
        found = next((cells for _, cells in sample if len(cells) == width), [])
        raise RnnmtError(f"{name} has no columns {languages.columns}, but {_listed(found)}: mend --columns")
    return int(wanted[0]) - 1, int(wanted[1]) - 1


def _listed(cells: Sequence[str]) -> str:
    return ", ".join(f"{number} {cell[:20]!r}" for number, cell in enumerate(cells[:12], 1))


def _text_columns(sample: Sequence[Row], name: str, terms: bool) -> tuple[int, int]:
    """Without a header: the columns that are not numbers, labels that repeat, or credits."""
    rows = [cells for _, cells in sample if sum(map(bool, map(str.strip, cells))) > 1]
    columns = [[cell.strip() for cell in column] for column in itertools.zip_longest(*rows, fillvalue="")]
    if len(columns) == 2 or (terms and not rows):
        return 0, 1
    if not rows:
        raise RnnmtError(
            f"{name} has one column: give its translation as a second file, or give a table of both"
        )

    def is_text(cells: list[str]) -> bool:
        filled = [cell for cell in cells if not _NOT_TEXT.fullmatch(cell)]
        alike = (
            len(filled) > 2
            and len({cell[:8] if " " in cell else cell for cell in filled}) == 1
            and (len(set(filled)) == 1 or "CC" in filled[0])
        )
        return 2 * len(filled) > len(cells) and not alike and not filled[0].startswith("CC-BY")

    found = [index for index, column in enumerate(columns) if is_text(column)]
    if len(found) != 2 and not (terms and found[:2] == [0, 1]):
        raise RnnmtError(f"{name} has the columns {_listed(rows[0])}: choose two with --columns A,B")
    return found[0], found[1]


def check_columns(columns: str | None) -> None:
    names = [each.strip().lower() for each in (columns or "a,b").split(",")]
    if len(names) != 2 or not all(names) or names[0] == names[1]:
        raise UsageError(
            f"--columns needs two different names or numbers, as in en,de or 1,2, not {columns!r}"
        )


def read_table(path: PathLike, languages: Languages, terms: bool = False) -> Iterator[Unit]:
    """With `terms`, a row needs only its first cell."""
    name = display_name(path)
    rows = (row for row in _rows(path) if any(map(str.strip, row[1])))
    sample = list(itertools.islice(rows, _SAMPLE))
    if not sample:
        return
    columns = None
    numbered = (languages.columns or "x").replace(",", "").replace(" ", "").isdigit()
    width = Counter(sum(map(bool, cells)) for _, cells in sample).most_common(1)[0][0]
    for index, (_, cells) in enumerate(sample[:_HEADER_ROWS]):
        if numbered:  # the header says nothing, but is no pair either
            found = (
                sum(cell.strip().lower() in _SIDES or bool(_language(cell, languages)) for cell in cells) > 1
            )
        else:
            found = bool(columns := by_headings(cells, languages, name))
        if found:
            sample = sample[index + 1 :]
            break
        if not languages.columns and index and sum(map(bool, sample[index - 1][1])) >= max(2, width):
            break  # past a title, and into the pairs
    first, second = (
        columns or _numbered_columns(languages, sample, name) or _text_columns(sample, name, terms)
    )
    for number, cells in itertools.chain(sample, rows):
        source, target = (cells[column].strip() if column < len(cells) else "" for column in (first, second))
        if source or not terms:
            yield Unit(source, target, number)
