#!/bin/sh
# Trains one small model in the image, as the image's own user.
set -eu
container=$(buildah from --pull-never "$1")
trap 'buildah rm "$container" >/dev/null' EXIT
buildah run "$container" -- sh -euc '
  [ "$(id -u)" != 0 ]
  teachback init trial --pairs en-ha
  cd trial
  dvc repro baseline-en-ha
  echo "Monday" | teachback translate --from en --to ha --system baseline | grep .
  echo "Trained and translated as user $(id -u)."
'
