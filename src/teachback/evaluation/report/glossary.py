"""What the names of systems and stages mean, for a reader who has only the page."""

import re
from collections.abc import Iterable

_MEANINGS = {
    "copy": "The source, left untranslated.",
    "baseline": "A small model for one direction, trained on the bitext alone.",
    "control": "The baseline, given as much training as the whole recipe.",
    "mt": "One multilingual model, trained to translate every pair.",
    "mt-mlm": "The multilingual model, also trained to fill in masked words of monolingual text.",
    "mt-dae": "The multilingual model, also trained to repair noised monolingual text.",
    "mt-mlm-dae": "The multilingual model, also trained to fill in masked words and repair text.",
    r"teacher-bt\d+": "The teacher before it, trained further on back-translated monolingual text.",
    "student": "A small model for one direction, trained also on the teacher's translations.",
    "rescoring": "The student, whose best few translations the teacher puts in order again.",
    "combination": "A model that reads the teacher's and the student's output, and writes its own.",
    "final": "The system that ships: the best on dev, unless params.yaml names one.",
}
_OTHER = "A model, or someone else's translations, that params.yaml brings in."


def meanings(systems: Iterable[str]) -> dict[str, str]:
    return {
        system: next((text for x, text in _MEANINGS.items() if re.fullmatch(x, system)), _OTHER)
        for system in systems
    }
