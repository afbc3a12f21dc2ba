"""Make the styles that were tuned from the base model small enough for the wheel, and mark them.

    python scripts/bundle.py [STYLE...]

Each would repeat the base's fingerprints, which are a third of its size. They are taken out, and
the header says so. `Model.save` writes them in again, so users' files stand alone.
"""

from __future__ import annotations

import argparse
from dataclasses import replace

from musicrnn import model
from musicrnn.analysis.style.plan import Plan
from musicrnn.analysis.style.profile import Profile
from musicrnn.model import ANY_INSTRUMENTS, CHORD_SOURCE, COMPASS
from musicrnn.nn import storage

TWELFTH = 19
MARKS: dict[str, dict[str, object]] = {
    "band": {CHORD_SOURCE: "game music", ANY_INSTRUMENTS: True},
    "piano": {CHORD_SOURCE: "lieder"},
    "folk": {CHORD_SOURCE: "fiddle tunes"},
    "song": {CHORD_SOURCE: "lieder", COMPASS: TWELFTH},
    "pop": {CHORD_SOURCE: "songs", COMPASS: TWELFTH, ANY_INSTRUMENTS: True},
}


def on_the_piano(profile: Profile) -> Profile:
    plan = Plan.from_text(profile.plan)
    plan = replace(plan, parts=tuple(replace(part, program=0) for part in plan.parts))
    voices = tuple(replace(voice, part=replace(voice.part, program=0)) for voice in profile.voices)
    return replace(profile, plan=plan.to_text(), voices=voices)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("styles", nargs="*", default=MARKS)
    shared = model.load_model(model.BASE).corpus.fingerprints.filters[0]
    for style in parser.parse_args().styles:
        loaded = model.load_model(style)
        if style == "piano":  # some of whose files are for a harpsichord
            profiles = tuple(map(on_the_piano, loaded.corpus.profiles))
            loaded.corpus = replace(loaded.corpus, profiles=profiles)
        header, arrays = model.contents(loaded)
        header["info"] |= MARKS[style]
        if arrays.pop("fingerprints.0").tobytes() != shared:
            parser.error(f"{style} was not tuned from the bundled base model")
        header[model.SHARES_FINGERPRINTS] = True
        storage.save(model.model_path(style), model.KIND, header, arrays)


if __name__ == "__main__":
    main()
