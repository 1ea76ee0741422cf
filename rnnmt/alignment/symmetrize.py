"""The classic ways to join two directions' links (Koehn et al. 2003)."""

from rnnmt.alignment.links import Link

_NEIGHBOURS = ((-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1))


def symmetrize(forward: set[Link], reverse: set[Link], method: str) -> set[Link]:
    """Both sets have the source word first."""
    union = forward | reverse
    if method == "union":
        return union
    links = forward & reverse
    if method == "intersect":
        return links
    sources, targets = {source for source, _ in links}, {target for _, target in links}

    def add_if_free(link: Link, free_words: int) -> None:
        if (link[0] not in sources) + (link[1] not in targets) >= free_words:
            links.add(link)
            sources.add(link[0])
            targets.add(link[1])

    before = -1
    while len(links) > before:
        before = len(links)
        for source, target in sorted(links):
            for down, across in _NEIGHBOURS:
                if (source + down, target + across) in union:
                    add_if_free((source + down, target + across), 1)
    if method != "grow-diag":
        for link in (*sorted(forward), *sorted(reverse)):
            add_if_free(link, 2 if method == "grow-diag-final-and" else 1)
    return links
