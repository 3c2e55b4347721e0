"""`make versions`: records each kind's version, and the code that gives its results.

Name the kinds whose code has changed while their results have not.
With --check it writes nothing, and fails unless the record is up to date.
"""

import json
import sys

from teachback.pipeline.fingerprint import VERSIONS, CodeHashes
from teachback.stages.record import job_types

UNDECIDED = """\
The code of these kinds of stage has changed: {names}
If a kind can now give another result for the same job, raise `version` in its Kind(...), and say
what differs in `change`. Then name those whose results are the same, and commit versions.json:
    make versions SAME='{names}'"""


def main(arguments: list[str]) -> str | None:
    hashes, versions, undecided = CodeHashes(), {}, []
    for job_type in job_types():
        kind, code = job_type.kind, hashes.of_kind(job_type)
        old = hashes.recorded.get(kind.name)
        if kind.name in versions:
            return f"Two kinds of stage are named {kind.name}; rename the new one."
        if kind.version > 1 and not kind.change:
            return f"Give {kind.name} a `change`, with which `plan` tells users why it reruns."
        if old and kind.version < old["version"]:
            return f"{kind.name} has been at version {old['version']}; a version never goes down."
        if not old or kind.version > old["version"]:
            old = {"version": kind.version, "id": code}
        elif old["code"] != code and kind.name not in arguments:
            undecided.append(kind.name)
        versions[kind.name] = old | {"code": code}
    if unknown := set(arguments) - {*versions, "--check"}:
        return f"There is no kind {', '.join(sorted(unknown))}; the kinds are {' '.join(versions)}."
    if undecided:
        return UNDECIDED.format(names=" ".join(undecided))
    if "--check" not in arguments:
        VERSIONS.write_text(json.dumps(versions, indent=1, sort_keys=True) + "\n", encoding="utf-8")
    elif versions != hashes.recorded:
        return "A kind of stage is new, gone or at a new version: run `make versions`, and commit."
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
