"""How many freely worded requests are understood with every slot right.

    python benchmarks/words.py [FILE]

The requests are model-labelled; the head of words.txt explains the labels.
"""

from __future__ import annotations

import argparse
import fnmatch
from pathlib import Path

from musicrnn.errors import OptionError
from musicrnn.parsing.forms import READY_MADE
from musicrnn.parsing.instruments import parse_instrument
from musicrnn.requests.understanding import Understanding, understand

BANDS = {"slow": "40..95", "fast": "126..260", "sparse": "0.1..0.75", "busy": "1.3..4"}
FLAGS = {"yes": "True", "no": "False"}


def matches(name: str, wanted: str, value: object) -> bool:
    wanted = BANDS.get(wanted, FLAGS.get(wanted, wanted))
    if ".." in wanted:
        low, high = map(float, wanted.split(".."))
        return low <= float(str(value)) <= high
    if name == "instrument" and wanted != "*":
        names, given = wanted.split(","), str(value).split(",")
        return len(names) == len(given) and all(
            a == "*" or parse_instrument(a) == parse_instrument(b)
            for a, b in zip(names, given, strict=True)
        )
    if name == "form" and "*" in wanted:
        value = READY_MADE.get(str(value), value)
    return fnmatch.fnmatchcase(str(value), wanted)


def faults(understood: Understanding, labels: list[str]) -> list[str]:
    """List what is missing, wrong or not asked for."""
    options = {name.replace("pace", "tempo"): value for name, value in understood.options.items()}
    found = []
    for label in labels:
        if label.startswith("!"):
            if not any(label[1:] in words for words in understood.unused):
                found.append(f"{label[1:]} is not named as unused")
        elif label not in ("~", "refused"):
            name, _, wanted = (label if "=" in label else f"{label}=yes").partition("=")
            value = options.pop(name, None)
            if value is None and wanted.startswith("?"):
                continue
            if value is None or not matches(name, wanted.removeprefix("?") or "*", value):
                found.append(f"{name} is {value}, not {wanted}")
    for name, value in options.items():
        is_default = name in ("tempo", "density") or (name == "key" and " " not in str(value))
        if not ("~" in labels and is_default):
            found.append(f"{name} is {value}, unasked")
    return found


def judge(request: str, labels: list[str]) -> list[str]:
    try:
        understood = understand(request)
    except OptionError:
        return [] if labels == ["refused"] else ["refused"]
    return faults(understood, labels) or (["not refused"] if labels == ["refused"] else [])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?", default=Path(__file__).with_suffix(".txt"))
    parser.add_argument("--failures", action="store_true", help="list the requests that fail")
    arguments = parser.parse_args()
    lines = arguments.file.read_text(encoding="utf-8").splitlines()
    rows = [line.split(" => ") for line in lines if line and not line.startswith("#")]
    verdicts = [(request, judge(request, labels.split("; "))) for request, labels in rows]
    for request, found in verdicts:
        if found and arguments.failures:
            print(f"{request}\n    {'; '.join(found)}")
    right = sum(not found for _, found in verdicts)
    print(f"{right} of {len(rows)} requests with every slot right ({right / len(rows):.1%})")


if __name__ == "__main__":
    main()
