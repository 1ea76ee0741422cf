"""Translation memories, TMX 1.1 to 1.4."""

from collections.abc import Iterator

from rnnmt.errors import RnnmtError
from rnnmt.formats import xml
from rnnmt.formats.units import Languages, Unit, closest
from rnnmt.options import PathLike
from rnnmt.text.lines import display_name


def read_tmx(path: PathLike, languages: Languages) -> Iterator[Unit]:
    name, stated, seen, pairs = display_name(path), "", set[str](), 0
    choices: dict[tuple[str, ...], tuple[int, int] | None] = {}
    for element in xml.stream(path, ("header", "tu")):
        if xml.name_of(element) == "header":
            stated = element.get("srclang", "")
            continue
        variants = [
            (variant.get(f"{xml.XML}lang") or variant.get("lang") or "", segment)
            for variant in element.iterchildren("{*}tuv")
            if (segment := xml.child(variant, "seg")) is not None
        ]
        codes = tuple(code for code, _ in variants)
        if codes not in choices:
            seen.update(codes)
            source = closest(stated, codes) or 0
            order = sorted(range(len(codes)), key=lambda index: index != source)
            chosen = languages.choose([codes[index] for index in order], name) if len(codes) > 1 else None
            choices[codes] = chosen and (order[chosen[0]], order[chosen[1]])
            if len(codes) > 1 and (not chosen or len(codes) > 2) and not languages.named[1]:
                raise RnnmtError(
                    f"{name} has the languages {', '.join(sorted(seen))}:"
                    " choose with --src-lang and --tgt-lang"
                )
        if chosen := choices[codes]:
            inline, pairs = xml.Codes(), pairs + 1
            yield Unit(
                inline.text(variants[chosen[0]][1]), inline.text(variants[chosen[1]][1]), element.sourceline
            )
        else:
            yield Unit("", "", element.sourceline, skipped="language")
    if len(seen) > 1 and not pairs:
        raise languages.missing(sorted(seen), name)
