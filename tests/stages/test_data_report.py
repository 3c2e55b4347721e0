from teachback.corpus.filters.cleaner import Account
from teachback.corpus.readers.segments import Segment
from teachback.stages.data.report_data import _source_lines


def account_of(kept, **dropped):
    account = Account(kept)
    for language, count in dropped.items():
        for line in range(1, count + 1):
            account.drop(Segment((language,), "line", line), f"identified as {language}")
    return account


def test_examples_are_the_first_and_a_sample_of_the_whole_source_in_order():
    (examples,) = account_of(0, sw=10_000).examples.values()
    lines = [int(each.place.split()[1]) for each in examples]
    assert (len(lines), lines[0], lines) == (5, 1, sorted(lines))
    assert lines[1] > 100
    assert lines[-1] > 5000
    assert account_of(0, sw=10_000).examples == {"identified as sw": examples}


def test_rare_verdicts_share_one_entry():
    lines = list(_source_lines("news", account_of(1000, en=40, sw=3, yo=2, so=1).counts()))
    assert [line for line in lines if not line.startswith("    ")] == [
        "news: kept 1,000 of 1,046",
        "  40 identified as en",
        "  6 identified as other languages (sw 3, yo 2, so 1)",
    ]
    assert lines[-3:] == ["    line 3: sw", "    line 2: yo", "    line 1: so"]
