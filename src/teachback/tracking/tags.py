"""The tags by which our runs and model versions are found again. They are a stored format."""

FORMAT = "teachback.format"  # on an experiment

KIND = "teachback.kind"
PIPELINE, STAGE_RUN = "pipeline", "stage"  # its values
RUN = "teachback.run"  # the id in history/
JOBS = "teachback.jobs"  # on a pipeline run: the hash of its jobs, known before its id
KEY = "teachback.key"  # what a stage run, a system's scores or a point of a sweep is found by
PUBLISHED = "teachback.published"  # set last; on a pipeline run, to its label
PUBLISHED_AS = "teachback.published_as"  # on a pipeline run: in what form, and into what
WRITTEN = "teachback.written."  # and another tag's key: a hash of what we last put there
NOTED = "teachback.noted"  # on anything: the date of the note in history/ that it last matched
HEADLINE = "teachback.headline"  # on the scores of `final` and of the baseline
ROLE = "teachback.role"
STAGE = "teachback.stage"
FINGERPRINT = "teachback.fingerprint"
RECORD = "teachback.record"  # the hash of a stage's record
PROCESS = "teachback.process"  # that logged a run live
CODE = "teachback.code"
VERSION = "teachback.version"
LABEL = "label"

MD5 = "dvc.md5"  # on a model version
DATE = "teachback.date"  # on a model version: its run's
POINTER = "teachback.pointer"  # on a model version: a copy of its `model_config`
PROMOTION = "teachback.promotion"  # on a registered model: the latest
FIRST_CHAMPION = "teachback.first_champion"  # on a registered model: that version's number

# MLflow's own.
PARENT = "mlflow.parentRunId"
NAME = "mlflow.runName"
NOTE = "mlflow.note.content"
