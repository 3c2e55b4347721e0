"""Scores every system with a COMET model, such as AfriCOMET.

COMET's pins conflict with ours, so it is a command in an environment of its own.
"""

import json
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from teachback.corpus.folder import Row, column_file, write_lines, write_rows
from teachback.errors import UserError, exhaustion, needing_extra
from teachback.evaluation.tables import merge_scores
from teachback.evaluation.translations import Translated, Translations
from teachback.stages.data.hub_job import Fetched, HubJob
from teachback.stages.job import Context, Input, Kind, Output, Role, Scored

# It needs an old torchmetrics, which imports the pkg_resources that setuptools 82 dropped.
INSTALL = "pipx install unbabel-comet --preinstall 'setuptools<81'"
NOT_INSTALLED = (
    f"scoring.comet needs the command {{}}; run `{INSTALL}`, "
    "or give its path as runtime.comet_command"
)
_CHECKPOINT = "checkpoints/model.ckpt"
_FLAGS = ("sources", "translations", "references")


class CometScores(Scored, Fetched, frozen=True):
    pass


class Comet(HubJob):
    kind = Kind("comet", Role.SCORING, version=1)

    translations: Input[Translations]
    out: Output[Path]  # each line's score, laid out as the translations are

    def run(self, context: Context) -> CometScores:
        with needing_extra("pretrained"):
            from teachback.pretrained.hub import Snapshot, download_comet

        revision = self.pinned_revision(context)
        snapshot = Snapshot(self.files) if self.files else download_comet(self.hub or "", revision)
        if not (snapshot.folder / _CHECKPOINT).is_file():
            raise UserError(f"scoring.comet.model: it has no {_CHECKPOINT}; give a COMET model")
        sets = list(self.translations.read())
        # Systems often agree, and `final` is one of the others.
        rows = list(
            dict.fromkeys(row for x in sets for name in x.hypotheses for row in _rows(x, name))
        )
        by_row = dict(zip(rows, _score(rows, snapshot.folder / _CHECKPOINT, context), strict=True))

        signature = f"model:{self.hub or 'a folder'}|revision:{snapshot.commit or 'none'}|nrefs:1"
        parts = []
        for each in sets:
            for name in each.hypotheses:
                scores = [100 * by_row[row] for row in _rows(each, name)]
                file = column_file(self.out / name / each.set_name, str(each.direction))
                write_lines(file, (f"{score:.2f}" for score in scores))
                parts.append(
                    each.as_table({name: {"comet": fmean(scores), "comet_signature": signature}})
                )
        return CometScores(scores=merge_scores(parts), revision=snapshot.commit)


def _rows(translated: Translated, system: str) -> Iterator[Row]:
    text = translated.text
    return zip(text.sources, translated.hypotheses[system], text.references[0], strict=True)


def _score(rows: Sequence[Row], checkpoint: Path, context: Context) -> list[float]:
    from teachback.training.device import count_gpus

    write_rows(context.scratch, _FLAGS, rows)
    files = [str(x) for flag in _FLAGS for x in (f"--{flag}", column_file(context.scratch, flag))]
    options = ["--model", str(checkpoint), "--gpus", str(min(1, count_gpus(context.runtime)))]
    options += ["--quiet", "--only_system", "--to_json", str(out := context.scratch / "out.json")]
    command = str(Path(context.runtime.comet_command).expanduser())
    try:
        done = subprocess.run([command, *files, *options], capture_output=True, errors="replace")
    except OSError:
        raise UserError(NOT_INSTALLED.format(command)) from None
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise exhaustion(done.stderr) or UserError(f"{command} failed: {last_line}")
    (scored,) = json.loads(out.read_bytes()).values()
    return [each["COMET"] for each in scored]
