"""Where things are in a workspace. Every path is relative to it."""

from pathlib import Path

DVC_YAML = Path("dvc.yaml")
DVC_LOCK = Path("dvc.lock")

OUTPUTS = Path("outputs")
JOBS = OUTPUTS / "jobs.json"
FINGERPRINTS = OUTPUTS / "fingerprints.json"
RECORDS = OUTPUTS / "records"
RAW = OUTPUTS / "raw"
SIMILARITY = OUTPUTS / "similarity"
SPLITS = OUTPUTS / "splits"
HELD_OUT = OUTPUTS / "held-out"
CORPORA = OUTPUTS / "corpora"
VOCABULARIES = OUTPUTS / "vocabularies"
MODELS = OUTPUTS / "models"
CHECKPOINTS = OUTPUTS / "checkpoints"
TRANSLATIONS = OUTPUTS / "translations"
GLOSSARY = OUTPUTS / "glossary"
COMET = OUTPUTS / "comet"

REPORTS = Path("reports")
SCORES = REPORTS / "scores.json"
HEADLINE = REPORTS / "headline.json"
SUMMARY = REPORTS / "summary.txt"
DATA_REPORT = REPORTS / "data.txt"
CURVES = REPORTS / "curves"
PAGE = REPORTS / "index.html"

FOR_READING = (REPORTS, TRANSLATIONS, RECORDS, HELD_OUT, SPLITS)  # what people open

HISTORY = Path("history")  # for git
KEPT = HISTORY / "kept.jsonl"

# Where MLflow itself looks, so that it needs no address in this folder.
MLFLOW_DATABASE = Path("mlflow.db")
MLFLOW_ARTIFACTS = Path("mlruns")

LAUNCHER = Path(".teachback/stage.sh")
LOCAL = Path(".teachback/local")  # this machine's; never versioned
PYTHON = LOCAL / "python"
MACHINE = LOCAL / "machine.json"
HASHES = LOCAL / "hashes.json"
CODE_HASHES = LOCAL / "code-hashes.json"
PREFLIGHT = LOCAL / "preflight"
PARENTS = LOCAL / "parents"
SPEEDS = LOCAL / "speeds.json"
TIMES = LOCAL / "times"
PUBLISHED = LOCAL / "published"
RUNNING = LOCAL / "running"
SCRATCH = LOCAL / "scratch"
RESUME = LOCAL / "resume"
REPLIES = LOCAL / "replies"
CLAIMS = LOCAL / "claims"


def record_file(stage: str) -> Path:
    return RECORDS / f"{stage}.json"
