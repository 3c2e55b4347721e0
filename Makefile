PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
MARIAN := .venv/share/teachback/marian
IMAGE ?= teachback:local
BUILDER ?= buildah
SERVICES ?= .venv/share/teachback/services

export DVC_NO_ANALYTICS := 1
export MLFLOW_DISABLE_TELEMETRY := true
export HF_HUB_DISABLE_TELEMETRY := 1

.PHONY: demo test test-workflow test-services test-slow lint bench bench-gpu bench-published install fairseq services image test-image pipelines versions

demo: install
	$(BIN)/teachback run

# After fairseq if both are asked for, or with --jobs its tests would skip.
test: install $(filter fairseq,$(MAKECMDGOALS))
	$(BIN)/pytest --numprocesses 2

# After `test` if both are asked for, since each fills two cores.
test-workflow test-slow: test-%: install $(filter test,$(MAKECMDGOALS))
	$(BIN)/pytest --numprocesses 2 -m $*

test-services: install services
	PATH="$(abspath $(SERVICES))/bin:$$PATH" $(BIN)/pytest -m services

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: fairseq $(MARIAN)
	@test -n "$(CORPUS)" || { echo "usage: make bench CORPUS=FOLDER [BENCH='options']" >&2; exit 2; }
	$(BIN)/python benchmarks/bench.py "$(CORPUS)" $(BENCH)

bench-gpu: install
	@test -n "$(CORPUS)" || { echo "usage: make bench-gpu CORPUS=FOLDER" >&2; exit 2; }
	$(BIN)/python benchmarks/gpu.py "$(CORPUS)" $(BENCH)

bench-published: install
	@test -n "$(CORPUS)" || { echo "usage: make bench-published CORPUS=FOLDER [OUT=FOLDER]" >&2; exit 2; }
	$(BIN)/python benchmarks/published.py "$(CORPUS)" "$(or $(OUT),$(shell mktemp -d)/run)" $(BENCH)

image:
	$(BUILDER) build --file components/Dockerfile --tag $(IMAGE) $(if $(BASE),--build-arg BASE=$(BASE)) $(BUILD_FLAGS) .

test-image: image
	sh components/test-image.sh $(IMAGE)

pipelines: install
	rm -f components/*.yaml
	$(BIN)/teachback compile --output pipelines/demo.yaml --components components

versions: install
	$(BIN)/python .ci/record_versions.py $(SAME)

install: $(INSTALLED)

fairseq: install
	$(BIN)/teachback fairseq install

services: $(SERVICES)/bin/kube-apiserver

$(SERVICES)/bin/kube-apiserver:
	@command -v micromamba >/dev/null || { echo "the test servers need micromamba" >&2; exit 2; }
	micromamba create --quiet --yes --prefix "$(abspath $(SERVICES))" --channel conda-forge \
		postgresql=18 seaweedfs=4.18 docker-compose etcd kubernetes-server kubernetes-client

$(MARIAN): | $(INSTALLED)
	$(BIN)/pip install --quiet --target $@ pymarian==1.12.42 || echo "Going on without Marian."

# pip first: the one that comes with Python 3.11 takes twice as long over the rest.
$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("teachback needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --upgrade pip
	$(BIN)/pip install --quiet --constraint constraints.txt $(PIP_FLAGS) --editable '.[dev]'
	touch $@
