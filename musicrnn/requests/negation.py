"""Whether a phrase is denied. This is a rule, not learned: a miss would give the opposite."""

from __future__ import annotations

import re
from collections.abc import Sequence

USED = "*"  # stands for a phrase that has been read

_DENIAL = """no|not|non|never|nothing|none|neither|nor|without|w/o|sans|minus|except|avoid|avoiding
|skip|omit|drop|lose|remove|hate|dislike|less|cannot|[a-z]+n't|dont|doesnt|isnt|shouldnt|cant|wont
|instead\\ of|rather\\ than|other\\ than|(?:anything|everything|any\\ \\w+)\\ but|leave\\ out
|forget|never\\ mind|can'?t\\ stand|ditch|exclude|excluding|zero|far\\ from|hardly|barely"""
# The words that a denial reaches across, as in "don't make it too fast".
_BETWEEN = """a|an|the|any|anything|something|it|this|that|that's|is|be|being|to|too|so|as|very|all
|really|overly|terribly|super|especially|particularly|much|even|in|on|at|for|with|of|want|wanna|need
|needs|like|make|use|using|add|have|has|go|get|put|play|write|give|me|include|bother|sound|sounding
|more|kind|sort|type|that'?d|would|ever|anywhere|near|quite|exactly|actually|prefer|require|feel"""
_BEFORE = re.compile(
    rf"""(?<!\S)(?<!why\ )({_DENIAL})\ (?:(?:{_BETWEEN})\ )*
    (?:(?:\S+\ ){{1,2}}(?:or|nor)\ (?:(?:{_BETWEEN})\ )*)*$""",
    re.VERBOSE,
)
_AFTER = re.compile(
    r"(?:(?:is |are )?(?:not|isn't|aren't) (?:needed|required|necessary|wanted)"
    r"|(?:[:=?] )?(?:off|none|false|no)(?= [,.;]|$)|free)(?!\S)"
)
_REACH = 12  # words


def denial(words: Sequence[str], start: int, stop: int) -> tuple[int, int] | None:
    """Return the start and stop of a phrase together with its denial, if it has one."""
    if match := _BEFORE.search("".join(f"{word} " for word in words[:start][-_REACH:])):
        return start - len(match[0].split()), stop
    if match := _AFTER.match(" ".join(words[stop:])):
        return start, stop + len(match[0].split())
    return None
