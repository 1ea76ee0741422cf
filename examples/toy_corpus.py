"""Write the built-in corpus: English and German sentences from a small seeded grammar.

    python examples/toy_corpus.py FOLDER

It is synthetic, so its BLEU means little. It is there because attention has something to find in it: German
articles and adjectives agree with a later noun, and verbs move to the end of subordinate clauses.
"""

import argparse
import random
from pathlib import Path
from typing import NamedTuple

# English singular and plural, German singular and plural, gender.
BEINGS = """
    man men Mann Männer m, woman women Frau Frauen f, child children Kind Kinder n, dog dogs Hund Hunde m,
    cat cats Katze Katzen f, horse horses Pferd Pferde n, teacher teachers Lehrer Lehrer m,
    doctor doctors Arzt Ärzte m, girl girls Mädchen Mädchen n, queen queens Königin Königinnen f,
    bird birds Vogel Vögel m, aunt aunts Tante Tanten f"""
THINGS = """
    book books Buch Bücher n, apple apples Apfel Äpfel m, house houses Haus Häuser n, door doors Tür Türen f,
    ball balls Ball Bälle m, flower flowers Blume Blumen f, key keys Schlüssel Schlüssel m,
    boat boats Boot Boote n, lamp lamps Lampe Lampen f, letter letters Brief Briefe m"""
# Singular, plural and participle, in English and then in German.
VERBS = """
    sees see seen sieht sehen gesehen, finds find found findet finden gefunden,
    loves love loved liebt lieben geliebt, paints paint painted malt malen gemalt,
    carries carry carried trägt tragen getragen, hears hear heard hört hören gehört,
    forgets forget forgotten vergisst vergessen vergessen, needs need needed braucht brauchen gebraucht"""
ADJECTIVES = """
    old alt, small klein, big groß, young jung, red rot, green grün, strange seltsam, beautiful schön,
    quiet ruhig, white weiß"""
PLACES = [
    ("in the garden", "im Garten"),
    ("in the city", "in der Stadt"),
    ("at the station", "am Bahnhof"),
    ("on the bridge", "auf der Brücke"),
]
LINKS = [("because", "weil"), ("although", "obwohl"), ("while", "während"), ("if", "wenn")]

# By gender (p is the plural): the nominative, then the accusative.
DEFINITE = {"m": ("der", "den"), "f": ("die", "die"), "n": ("das", "das"), "p": ("die", "die")}
WEAK_ENDING = {"m": ("e", "en"), "f": ("e", "e"), "n": ("e", "e"), "p": ("en", "en")}
INDEFINITE = {"m": ("ein", "einen"), "f": ("eine", "eine"), "n": ("ein", "ein"), "p": ("zwei", "zwei")}
STRONG_ENDING = {"m": ("er", "en"), "f": ("e", "e"), "n": ("es", "es"), "p": ("e", "e")}


class Phrase(NamedTuple):
    english: str
    german: str
    plural: bool = False


def pick(table: str, rng: random.Random) -> list[str]:
    return rng.choice(table.split(",")).split()


def noun_phrase(rng: random.Random, accusative: bool) -> Phrase:
    forms = pick(THINGS if accusative and rng.random() < 0.5 else BEINGS, rng)
    plural, definite = rng.random() < 0.3, rng.random() < 0.6
    gender = "p" if plural else forms[4]
    english, german = [forms[plural]], [forms[2 + plural]]
    if rng.random() < 0.5:
        adjective, stem = pick(ADJECTIVES, rng)
        english.insert(0, adjective)
        german.insert(0, stem + (WEAK_ENDING if definite else STRONG_ENDING)[gender][accusative])
    article = "the" if definite else "two" if plural else "an" if english[0][0] in "aeiou" else "a"
    artikel = (DEFINITE if definite else INDEFINITE)[gender][accusative]
    return Phrase(" ".join([article, *english]), " ".join([artikel, *german]), plural)


def clause(rng: random.Random, verb_last: bool) -> Phrase:
    subject, thing, verb = noun_phrase(rng, False), noun_phrase(rng, True), pick(VERBS, rng)
    place, ort = rng.choice(PLACES) if rng.random() < 0.3 else ("", "")
    if rng.random() < 0.3:
        verbs = f"{'have' if subject.plural else 'has'} {verb[2]}"
        finite, participle = "haben" if subject.plural else "hat", verb[5]
    else:
        verbs, finite, participle = verb[subject.plural], verb[3 + subject.plural], ""
    rest = [thing.german, ort, participle]
    german = [subject.german, *([*rest, finite] if verb_last else [finite, *rest])]
    english = [subject.english, verbs, thing.english, place]
    return Phrase(" ".join(filter(None, english)), " ".join(filter(None, german)))


def sentence(rng: random.Random) -> tuple[str, str]:
    english, german, _ = clause(rng, verb_last=False)
    for link, konjunktion in rng.sample(LINKS, rng.choice([0, 0, 1, 1, 1, 2, 3])):
        more = clause(rng, verb_last=True)
        english, german = f"{english} {link} {more.english}", f"{german}, {konjunktion} {more.german}"
    return english[0].upper() + english[1:] + ".", german[0].upper() + german[1:] + "."


def write_corpus(folder: Path, train: int = 8000, held_out: int = 200) -> None:
    """Write train, valid and test files that end in .en and .de. No sentence occurs twice."""
    rng = random.Random(1)
    pairs: dict[str, str] = {}
    while len(pairs) < train + 2 * held_out:
        pairs.update([sentence(rng)])
    rows = list(pairs.items())
    parts = {"test": rows[:held_out], "valid": rows[held_out : 2 * held_out], "train": rows[2 * held_out :]}
    folder.mkdir(parents=True, exist_ok=True)
    for name, part in parts.items():
        for side, language in enumerate(("en", "de")):
            (folder / f"{name}.{language}").write_text("".join(row[side] + "\n" for row in part), "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    write_corpus(parser.parse_args().folder)
