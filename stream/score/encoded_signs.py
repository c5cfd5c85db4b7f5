"""Repeats and jumps in MEI and kern files, which partitura drops in part or whole.

Each function returns a list of signs for each measure, with bar lines counted from that measure's start.
"""

import re

from stream.score.documents import Element
from stream.score.signs import CLOSING_KINDS, Kind, Sign, ending_passes, sign_in_words

_MEI_BAR_LINES = {
    "rptstart": [Kind.REPEAT_START],
    "rptend": [Kind.REPEAT_END],
    "rptboth": [Kind.REPEAT_END, Kind.REPEAT_START],
}


def mei_signs(root: Element) -> list[list[Sign]]:
    return [_mei_measure_signs(measure) for measure in root.iterfind(".//{*}music//{*}measure")]


def _mei_measure_signs(measure: Element) -> list[Sign]:
    signs = [
        Sign(kind, bar_line)
        for bar_line, side in enumerate(("left", "right"))
        for kind in _MEI_BAR_LINES.get(measure.get(side), [])
    ]
    for mark in measure.iter("{*}dir", "{*}repeatMark"):
        if sign := sign_in_words("".join(mark.itertext())) or sign_in_words(mark.get("func", "")):
            signs.append(sign._replace(bar_line=int(sign.kind in CLOSING_KINDS)))
    ending = measure.getparent()
    if ending.tag.endswith("}ending"):
        if next(measure.itersiblings("{*}measure", preceding=True), None) is None:
            signs.append(
                Sign(Kind.ENDING_START, passes=ending_passes(ending.get("label") or ending.get("n", "")))
            )
        if next(measure.itersiblings("{*}measure"), None) is None:
            signs.append(Sign(Kind.ENDING_END, 1))
    return signs


def kern_signs(data: bytes) -> list[list[Sign]]:
    """Read repeat bar lines, and endings as they are labelled by custom: sections A1 and A2 after A."""
    measures: list[list[Sign]] = []
    waiting: list[Sign] = []  # for the next measure
    sections: set[str] = set()
    in_measure = False
    for line in data.decode("latin-1").splitlines():
        token = line.partition("\t")[0]
        if token.startswith("="):
            in_measure = False
            if measures and re.search(":[|!]", token):
                measures[-1].append(Sign(Kind.REPEAT_END, 1))
            if re.search("[|!]:", token):
                waiting.append(Sign(Kind.REPEAT_START))
        elif token.startswith("*>"):
            sections.add(token)
            if token[-1].isdecimal() and token[:-1] in sections:
                waiting.append(Sign(Kind.ENDING_START, passes=ending_passes(token[-1])))
        elif token and token[0] not in "*!" and not in_measure:
            measures.append(waiting)
            waiting, in_measure = [], True
    return measures
