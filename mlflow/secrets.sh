#!/bin/sh
# Generates the servers' passwords in mlflow/.env, or in the file given. It keeps any that are there.
set -eu
file=${1:-$(dirname "$0")/.env}
umask 077
touch "$file"
chmod 600 "$file"
[ -z "$(tail -c 1 "$file")" ] || echo >>"$file"

add() {
  grep -q "^$1=" "$file" || echo "$1=$2" >>"$file"
}

for key in POSTGRES_PASSWORD AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY MLFLOW_TRACKING_PASSWORD; do
  value=$(openssl rand -hex 16)
  add "$key" "$value"
done
add MLFLOW_TRACKING_USERNAME teachback
