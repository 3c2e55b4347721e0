"""With --strict-skips, as in CI, a test fails if it skips for a reason that is not listed here."""

from fnmatch import fnmatchcase

import pytest

# The reason that the test gives, and why CI cannot run it.
ALLOWED = {
    "needs a GPU": "CI has none",
    "this GPU has no *": "precisions differ between GPUs",
    "TEACHBACK_FORMATS is not set": "those published files are not ours to ship",
    "TEACHBACK_KFP_PROGRAMS is not set": "KFP's and Argo's programs come only as images and source",
    "needs mtdata on PATH": "it is a program that users install apart from teachback",
    "python3.1[2-4] is not on PATH": "CI has one version of Python",
}


def pytest_addoption(parser):
    parser.addoption("--strict-skips", action="store_true", help=__doc__)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _judged((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _judged((yield), collector.config)


def _judged(report, config):
    if report.skipped and config.getoption("strict_skips") and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if not any(fnmatchcase(reason, pattern) for pattern in ALLOWED):
            report.outcome = "failed"
            report.longrepr = f"Skipped ({reason}); make it run, or list that in {__file__}"
    return report
