"""`make versions`: records each kind's version, and the code that gives its results.

Name the kinds whose code has changed while their results have not, or say `all`.
"""

import json
import sys

from teachback.pipeline.fingerprint import VERSIONS, CodeHashes
from teachback.stages.record import job_types


def main(same_results: list[str]) -> str | None:
    hashes, versions, undecided = CodeHashes(), {}, []
    for job_type in job_types():
        kind, code = job_type.kind, hashes.of_kind(job_type)
        old = hashes.recorded.get(kind.name)
        if not old or kind.version > int(old["version"]):
            versions[kind.name] = {"version": kind.version, "id": code, "code": code}
        elif old["code"] == code or {kind.name, "all"} & set(same_results):
            versions[kind.name] = old | {"code": code}
        else:
            undecided.append(kind.name)
    if undecided:
        return (
            f"The code of these kinds has changed: {' '.join(undecided)}\n"
            "Raise the version of each whose results change, and name the others in SAME='…'."
        )
    VERSIONS.write_text(json.dumps(versions, indent=1, sort_keys=True) + "\n", encoding="utf-8")
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
