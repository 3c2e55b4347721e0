"""Names and descriptions that we keep up to date, until the user writes their own."""

from collections.abc import Collection, Mapping

from teachback.pipeline.fingerprint import short_hash
from teachback.tracking import tags


def unless_edited(
    present: Mapping[str, str], wanted: Mapping[str, str], earlier: Collection[str] = ()
) -> dict[str, str]:
    """The tags to set. A hash of what we wrote goes with each, by which an edit is known.

    Release 0.1.0 left no such hash, so `earlier` has the texts that it would have written.
    """
    changes: dict[str, str] = {}
    for key, text in wanted.items():
        mark, held = tags.WRITTEN + key, present.get(key, "")
        unmarked = held in ("", text, *earlier)
        is_ours = present[mark] == short_hash(held) if {key, mark} <= present.keys() else unmarked
        if is_ours and (held != text or mark not in present):
            changes |= {key: text, mark: short_hash(text)}
    return changes


def written_by_user(held: Mapping[str, str]) -> dict[str, str]:
    """The tags that they have added or edited."""
    return {
        key: text
        for key, text in held.items()
        if (
            key in (tags.NAME, tags.NOTE) or not key.startswith(("mlflow.", "teachback.", tags.MD5))
        )
        and held.get(tags.WRITTEN + key) != short_hash(text)
    }
