# Generated from params.yaml by `teachback plan`. Do not edit.
stages:
  check:
    cmd: sh .teachback/stage.sh check
    params:
    - params.yaml:
    always_changed: true
    outs:
    - outputs/jobs.json
    - outputs/fingerprints.json
  ingest-bn-hi-train:
    cmd: sh .teachback/stage.sh ingest-bn-hi-train
    params:
    - outputs/fingerprints.json: [ingest-bn-hi-train]
    outs:
    - outputs/raw/bn-hi-train/bn
    - outputs/raw/bn-hi-train/hi
    - outputs/records/ingest-bn-hi-train.json
  ingest-en-de-train:
    cmd: sh .teachback/stage.sh ingest-en-de-train
    params:
    - outputs/fingerprints.json: [ingest-en-de-train]
    outs:
    - outputs/raw/en-de-train/en
    - outputs/raw/en-de-train/de
    - outputs/records/ingest-en-de-train.json
  ingest-en-ha-train:
    cmd: sh .teachback/stage.sh ingest-en-ha-train
    params:
    - outputs/fingerprints.json: [ingest-en-ha-train]
    outs:
    - outputs/raw/en-ha-train/en
    - outputs/raw/en-ha-train/ha
    - outputs/records/ingest-en-ha-train.json
  ingest-xh-zu-train:
    cmd: sh .teachback/stage.sh ingest-xh-zu-train
    params:
    - outputs/fingerprints.json: [ingest-xh-zu-train]
    outs:
    - outputs/raw/xh-zu-train/xh
    - outputs/raw/xh-zu-train/zu
    - outputs/records/ingest-xh-zu-train.json
  ingest-bn-hi-dev:
    cmd: sh .teachback/stage.sh ingest-bn-hi-dev
    params:
    - outputs/fingerprints.json: [ingest-bn-hi-dev]
    outs:
    - outputs/raw/bn-hi-dev/bn
    - outputs/raw/bn-hi-dev/hi
    - outputs/records/ingest-bn-hi-dev.json
  ingest-bn-hi-test:
    cmd: sh .teachback/stage.sh ingest-bn-hi-test
    params:
    - outputs/fingerprints.json: [ingest-bn-hi-test]
    outs:
    - outputs/raw/bn-hi-test/bn
    - outputs/raw/bn-hi-test/hi
    - outputs/records/ingest-bn-hi-test.json
  ingest-en-ha-dev:
    cmd: sh .teachback/stage.sh ingest-en-ha-dev
    params:
    - outputs/fingerprints.json: [ingest-en-ha-dev]
    outs:
    - outputs/raw/en-ha-dev/en
    - outputs/raw/en-ha-dev/ha
    - outputs/records/ingest-en-ha-dev.json
  ingest-en-ha-test:
    cmd: sh .teachback/stage.sh ingest-en-ha-test
    params:
    - outputs/fingerprints.json: [ingest-en-ha-test]
    outs:
    - outputs/raw/en-ha-test/en
    - outputs/raw/en-ha-test/ha
    - outputs/records/ingest-en-ha-test.json
  ingest-en-de-dev:
    cmd: sh .teachback/stage.sh ingest-en-de-dev
    params:
    - outputs/fingerprints.json: [ingest-en-de-dev]
    outs:
    - outputs/raw/en-de-dev/en
    - outputs/raw/en-de-dev/de
    - outputs/records/ingest-en-de-dev.json
  ingest-en-de-test:
    cmd: sh .teachback/stage.sh ingest-en-de-test
    params:
    - outputs/fingerprints.json: [ingest-en-de-test]
    outs:
    - outputs/raw/en-de-test/en
    - outputs/raw/en-de-test/de
    - outputs/records/ingest-en-de-test.json
  ingest-xh-zu-dev:
    cmd: sh .teachback/stage.sh ingest-xh-zu-dev
    params:
    - outputs/fingerprints.json: [ingest-xh-zu-dev]
    outs:
    - outputs/raw/xh-zu-dev/xh
    - outputs/raw/xh-zu-dev/zu
    - outputs/records/ingest-xh-zu-dev.json
  ingest-xh-zu-test:
    cmd: sh .teachback/stage.sh ingest-xh-zu-test
    params:
    - outputs/fingerprints.json: [ingest-xh-zu-test]
    outs:
    - outputs/raw/xh-zu-test/xh
    - outputs/raw/xh-zu-test/zu
    - outputs/records/ingest-xh-zu-test.json
  held-out-bn-hi:
    cmd: sh .teachback/stage.sh held-out-bn-hi
    params:
    - outputs/fingerprints.json: [held-out-bn-hi]
    deps:
    - outputs/raw/bn-hi-dev/bn
    - outputs/raw/bn-hi-dev/hi
    - outputs/raw/bn-hi-test/bn
    - outputs/raw/bn-hi-test/hi
    outs:
    - outputs/held-out/bn-hi/dev
    - outputs/held-out/bn-hi/dev-for-combiner
    - outputs/held-out/bn-hi/dev-kept-out
    - outputs/held-out/bn-hi/tests
    - outputs/held-out/bn-hi/sentences.txt
    - outputs/records/held-out-bn-hi.json
  held-out-en-de:
    cmd: sh .teachback/stage.sh held-out-en-de
    params:
    - outputs/fingerprints.json: [held-out-en-de]
    deps:
    - outputs/raw/en-de-dev/en
    - outputs/raw/en-de-dev/de
    - outputs/raw/en-de-test/en
    - outputs/raw/en-de-test/de
    - outputs/raw/en-ha-test/en
    - outputs/raw/en-ha-test/ha
    outs:
    - outputs/held-out/en-de/dev
    - outputs/held-out/en-de/dev-for-combiner
    - outputs/held-out/en-de/dev-kept-out
    - outputs/held-out/en-de/tests
    - outputs/held-out/en-de/sentences.txt
    - outputs/records/held-out-en-de.json
  held-out-en-ha:
    cmd: sh .teachback/stage.sh held-out-en-ha
    params:
    - outputs/fingerprints.json: [held-out-en-ha]
    deps:
    - outputs/raw/en-ha-dev/en
    - outputs/raw/en-ha-dev/ha
    - outputs/raw/en-ha-test/en
    - outputs/raw/en-ha-test/ha
    - outputs/raw/en-de-test/en
    - outputs/raw/en-de-test/de
    outs:
    - outputs/held-out/en-ha/dev
    - outputs/held-out/en-ha/dev-for-combiner
    - outputs/held-out/en-ha/dev-kept-out
    - outputs/held-out/en-ha/tests
    - outputs/held-out/en-ha/sentences.txt
    - outputs/records/held-out-en-ha.json
  held-out-xh-zu:
    cmd: sh .teachback/stage.sh held-out-xh-zu
    params:
    - outputs/fingerprints.json: [held-out-xh-zu]
    deps:
    - outputs/raw/xh-zu-dev/xh
    - outputs/raw/xh-zu-dev/zu
    - outputs/raw/xh-zu-test/xh
    - outputs/raw/xh-zu-test/zu
    outs:
    - outputs/held-out/xh-zu/dev
    - outputs/held-out/xh-zu/dev-for-combiner
    - outputs/held-out/xh-zu/dev-kept-out
    - outputs/held-out/xh-zu/tests
    - outputs/held-out/xh-zu/sentences.txt
    - outputs/records/held-out-xh-zu.json
  language-id:
    cmd: sh .teachback/stage.sh language-id
    params:
    - outputs/fingerprints.json: [language-id]
    deps:
    - outputs/raw/bn-hi-train/bn
    - outputs/raw/bn-hi-train/hi
    - outputs/raw/en-de-train/en
    - outputs/raw/en-de-train/de
    - outputs/raw/en-ha-train/en
    - outputs/raw/en-ha-train/ha
    - outputs/raw/xh-zu-train/xh
    - outputs/raw/xh-zu-train/zu
    - outputs/held-out/bn-hi/sentences.txt
    - outputs/held-out/en-de/sentences.txt
    - outputs/held-out/en-ha/sentences.txt
    - outputs/held-out/xh-zu/sentences.txt
    outs:
    - outputs/models/language-id
    - outputs/records/language-id.json
  prepare-bn-hi:
    cmd: sh .teachback/stage.sh prepare-bn-hi
    params:
    - outputs/fingerprints.json: [prepare-bn-hi]
    deps:
    - outputs/raw/bn-hi-train/bn
    - outputs/raw/bn-hi-train/hi
    - outputs/held-out/bn-hi/sentences.txt
    - outputs/held-out/en-de/sentences.txt
    - outputs/held-out/en-ha/sentences.txt
    - outputs/held-out/xh-zu/sentences.txt
    outs:
    - outputs/corpora/bitext/bn-hi
    - outputs/records/prepare-bn-hi.json
  prepare-en-de:
    cmd: sh .teachback/stage.sh prepare-en-de
    params:
    - outputs/fingerprints.json: [prepare-en-de]
    deps:
    - outputs/raw/en-de-train/en
    - outputs/raw/en-de-train/de
    - outputs/held-out/bn-hi/sentences.txt
    - outputs/held-out/en-de/sentences.txt
    - outputs/held-out/en-ha/sentences.txt
    - outputs/held-out/xh-zu/sentences.txt
    outs:
    - outputs/corpora/bitext/en-de
    - outputs/records/prepare-en-de.json
  prepare-en-ha:
    cmd: sh .teachback/stage.sh prepare-en-ha
    params:
    - outputs/fingerprints.json: [prepare-en-ha]
    deps:
    - outputs/raw/en-ha-train/en
    - outputs/raw/en-ha-train/ha
    - outputs/held-out/bn-hi/sentences.txt
    - outputs/held-out/en-de/sentences.txt
    - outputs/held-out/en-ha/sentences.txt
    - outputs/held-out/xh-zu/sentences.txt
    outs:
    - outputs/corpora/bitext/en-ha
    - outputs/records/prepare-en-ha.json
  prepare-xh-zu:
    cmd: sh .teachback/stage.sh prepare-xh-zu
    params:
    - outputs/fingerprints.json: [prepare-xh-zu]
    deps:
    - outputs/raw/xh-zu-train/xh
    - outputs/raw/xh-zu-train/zu
    - outputs/held-out/bn-hi/sentences.txt
    - outputs/held-out/en-de/sentences.txt
    - outputs/held-out/en-ha/sentences.txt
    - outputs/held-out/xh-zu/sentences.txt
    outs:
    - outputs/corpora/bitext/xh-zu
    - outputs/records/prepare-xh-zu.json
  ingest-bn-monolingual:
    cmd: sh .teachback/stage.sh ingest-bn-monolingual
    params:
    - outputs/fingerprints.json: [ingest-bn-monolingual]
    outs:
    - outputs/raw/bn-monolingual/bn
    - outputs/records/ingest-bn-monolingual.json
  prepare-bn:
    cmd: sh .teachback/stage.sh prepare-bn
    params:
    - outputs/fingerprints.json: [prepare-bn]
    deps:
    - outputs/raw/bn-monolingual/bn
    - outputs/held-out/bn-hi/sentences.txt
    - outputs/held-out/en-de/sentences.txt
    - outputs/held-out/en-ha/sentences.txt
    - outputs/held-out/xh-zu/sentences.txt
    - outputs/models/language-id
    outs:
    - outputs/corpora/monolingual/bn
    - outputs/records/prepare-bn.json
  ingest-de-monolingual:
    cmd: sh .teachback/stage.sh ingest-de-monolingual
    params:
    - outputs/fingerprints.json: [ingest-de-monolingual]
    outs:
    - outputs/raw/de-monolingual/de
    - outputs/records/ingest-de-monolingual.json
  prepare-de:
    cmd: sh .teachback/stage.sh prepare-de
    params:
    - outputs/fingerprints.json: [prepare-de]
    deps:
    - outputs/raw/de-monolingual/de
    - outputs/held-out/bn-hi/sentences.txt
    - outputs/held-out/en-de/sentences.txt
    - outputs/held-out/en-ha/sentences.txt
    - outputs/held-out/xh-zu/sentences.txt
    - outputs/models/language-id
    outs:
    - outputs/corpora/monolingual/de
    - outputs/records/prepare-de.json
  ingest-en-monolingual:
    cmd: sh .teachback/stage.sh ingest-en-monolingual
    params:
    - outputs/fingerprints.json: [ingest-en-monolingual]
    outs:
    - outputs/raw/en-monolingual/en
    - outputs/records/ingest-en-monolingual.json
  prepare-en:
    cmd: sh .teachback/stage.sh prepare-en
    params:
    - outputs/fingerprints.json: [prepare-en]
    deps:
    - outputs/raw/en-monolingual/en
    - outputs/held-out/bn-hi/sentences.txt
    - outputs/held-out/en-de/sentences.txt
    - outputs/held-out/en-ha/sentences.txt
    - outputs/held-out/xh-zu/sentences.txt
    - outputs/models/language-id
    outs:
    - outputs/corpora/monolingual/en
    - outputs/records/prepare-en.json
  ingest-ha-monolingual:
    cmd: sh .teachback/stage.sh ingest-ha-monolingual
    params:
    - outputs/fingerprints.json: [ingest-ha-monolingual]
    outs:
    - outputs/raw/ha-monolingual/ha
    - outputs/records/ingest-ha-monolingual.json
  prepare-ha:
    cmd: sh .teachback/stage.sh prepare-ha
    params:
    - outputs/fingerprints.json: [prepare-ha]
    deps:
    - outputs/raw/ha-monolingual/ha
    - outputs/held-out/bn-hi/sentences.txt
    - outputs/held-out/en-de/sentences.txt
    - outputs/held-out/en-ha/sentences.txt
    - outputs/held-out/xh-zu/sentences.txt
    - outputs/models/language-id
    outs:
    - outputs/corpora/monolingual/ha
    - outputs/records/prepare-ha.json
  ingest-hi-monolingual:
    cmd: sh .teachback/stage.sh ingest-hi-monolingual
    params:
    - outputs/fingerprints.json: [ingest-hi-monolingual]
    outs:
    - outputs/raw/hi-monolingual/hi
    - outputs/records/ingest-hi-monolingual.json
  prepare-hi:
    cmd: sh .teachback/stage.sh prepare-hi
    params:
    - outputs/fingerprints.json: [prepare-hi]
    deps:
    - outputs/raw/hi-monolingual/hi
    - outputs/held-out/bn-hi/sentences.txt
    - outputs/held-out/en-de/sentences.txt
    - outputs/held-out/en-ha/sentences.txt
    - outputs/held-out/xh-zu/sentences.txt
    - outputs/models/language-id
    outs:
    - outputs/corpora/monolingual/hi
    - outputs/records/prepare-hi.json
  ingest-xh-monolingual:
    cmd: sh .teachback/stage.sh ingest-xh-monolingual
    params:
    - outputs/fingerprints.json: [ingest-xh-monolingual]
    outs:
    - outputs/raw/xh-monolingual/xh
    - outputs/records/ingest-xh-monolingual.json
  prepare-xh:
    cmd: sh .teachback/stage.sh prepare-xh
    params:
    - outputs/fingerprints.json: [prepare-xh]
    deps:
    - outputs/raw/xh-monolingual/xh
    - outputs/held-out/bn-hi/sentences.txt
    - outputs/held-out/en-de/sentences.txt
    - outputs/held-out/en-ha/sentences.txt
    - outputs/held-out/xh-zu/sentences.txt
    - outputs/models/language-id
    outs:
    - outputs/corpora/monolingual/xh
    - outputs/records/prepare-xh.json
  ingest-zu-monolingual:
    cmd: sh .teachback/stage.sh ingest-zu-monolingual
    params:
    - outputs/fingerprints.json: [ingest-zu-monolingual]
    outs:
    - outputs/raw/zu-monolingual/zu
    - outputs/records/ingest-zu-monolingual.json
  prepare-zu:
    cmd: sh .teachback/stage.sh prepare-zu
    params:
    - outputs/fingerprints.json: [prepare-zu]
    deps:
    - outputs/raw/zu-monolingual/zu
    - outputs/held-out/bn-hi/sentences.txt
    - outputs/held-out/en-de/sentences.txt
    - outputs/held-out/en-ha/sentences.txt
    - outputs/held-out/xh-zu/sentences.txt
    - outputs/models/language-id
    outs:
    - outputs/corpora/monolingual/zu
    - outputs/records/prepare-zu.json
  vocab-bn-hi:
    cmd: sh .teachback/stage.sh vocab-bn-hi
    params:
    - outputs/fingerprints.json: [vocab-bn-hi]
    deps:
    - outputs/corpora/bitext/bn-hi
    outs:
    - outputs/vocabularies/bn-hi.model
    - outputs/records/vocab-bn-hi.json
  vocab-en-ha:
    cmd: sh .teachback/stage.sh vocab-en-ha
    params:
    - outputs/fingerprints.json: [vocab-en-ha]
    deps:
    - outputs/corpora/bitext/en-ha
    outs:
    - outputs/vocabularies/en-ha.model
    - outputs/records/vocab-en-ha.json
  vocab-xh-zu:
    cmd: sh .teachback/stage.sh vocab-xh-zu
    params:
    - outputs/fingerprints.json: [vocab-xh-zu]
    deps:
    - outputs/corpora/bitext/xh-zu
    outs:
    - outputs/vocabularies/xh-zu.model
    - outputs/records/vocab-xh-zu.json
  vocab-multilingual:
    cmd: sh .teachback/stage.sh vocab-multilingual
    params:
    - outputs/fingerprints.json: [vocab-multilingual]
    deps:
    - outputs/corpora/monolingual/bn
    - outputs/corpora/monolingual/de
    - outputs/corpora/monolingual/en
    - outputs/corpora/monolingual/ha
    - outputs/corpora/monolingual/hi
    - outputs/corpora/monolingual/xh
    - outputs/corpora/monolingual/zu
    outs:
    - outputs/vocabularies/multilingual.model
    - outputs/records/vocab-multilingual.json
  report-data:
    cmd: sh .teachback/stage.sh report-data
    params:
    - outputs/fingerprints.json: [report-data]
    deps:
    - outputs/records/prepare-bn-hi.json
    - outputs/records/prepare-en-de.json
    - outputs/records/prepare-en-ha.json
    - outputs/records/prepare-xh-zu.json
    - outputs/records/prepare-bn.json
    - outputs/records/prepare-de.json
    - outputs/records/prepare-en.json
    - outputs/records/prepare-ha.json
    - outputs/records/prepare-hi.json
    - outputs/records/prepare-xh.json
    - outputs/records/prepare-zu.json
    - outputs/records/held-out-bn-hi.json
    - outputs/records/held-out-en-de.json
    - outputs/records/held-out-en-ha.json
    - outputs/records/held-out-xh-zu.json
    - outputs/records/language-id.json
    - outputs/held-out/bn-hi/tests
    - outputs/held-out/en-de/tests
    - outputs/held-out/en-ha/tests
    - outputs/held-out/xh-zu/tests
    - outputs/corpora/bitext/bn-hi
    - outputs/corpora/monolingual/bn
    - outputs/corpora/bitext/en-de
    - outputs/corpora/monolingual/de
    - outputs/corpora/bitext/en-ha
    - outputs/corpora/monolingual/en
    - outputs/corpora/monolingual/ha
    - outputs/corpora/monolingual/hi
    - outputs/corpora/bitext/xh-zu
    - outputs/corpora/monolingual/xh
    - outputs/corpora/monolingual/zu
    - outputs/vocabularies/bn-hi.model
    - outputs/vocabularies/multilingual.model
    - outputs/vocabularies/en-ha.model
    - outputs/vocabularies/xh-zu.model
    outs:
    - reports/data.txt
    - outputs/records/report-data.json
  baseline-bn-hi:
    cmd: sh .teachback/stage.sh baseline-bn-hi
    params:
    - outputs/fingerprints.json: [baseline-bn-hi]
    deps:
    - outputs/vocabularies/bn-hi.model
    - outputs/corpora/bitext/bn-hi
    - outputs/held-out/bn-hi/dev
    outs:
    - outputs/models/baseline/bn-hi
    - outputs/checkpoints/baseline/bn-hi
    - outputs/records/baseline-bn-hi.json
  baseline-hi-bn:
    cmd: sh .teachback/stage.sh baseline-hi-bn
    params:
    - outputs/fingerprints.json: [baseline-hi-bn]
    deps:
    - outputs/vocabularies/bn-hi.model
    - outputs/corpora/bitext/bn-hi
    - outputs/held-out/bn-hi/dev
    outs:
    - outputs/models/baseline/hi-bn
    - outputs/checkpoints/baseline/hi-bn
    - outputs/records/baseline-hi-bn.json
  baseline-en-ha:
    cmd: sh .teachback/stage.sh baseline-en-ha
    params:
    - outputs/fingerprints.json: [baseline-en-ha]
    deps:
    - outputs/vocabularies/en-ha.model
    - outputs/corpora/bitext/en-ha
    - outputs/held-out/en-ha/dev
    outs:
    - outputs/models/baseline/en-ha
    - outputs/checkpoints/baseline/en-ha
    - outputs/records/baseline-en-ha.json
  baseline-ha-en:
    cmd: sh .teachback/stage.sh baseline-ha-en
    params:
    - outputs/fingerprints.json: [baseline-ha-en]
    deps:
    - outputs/vocabularies/en-ha.model
    - outputs/corpora/bitext/en-ha
    - outputs/held-out/en-ha/dev
    outs:
    - outputs/models/baseline/ha-en
    - outputs/checkpoints/baseline/ha-en
    - outputs/records/baseline-ha-en.json
  baseline-xh-zu:
    cmd: sh .teachback/stage.sh baseline-xh-zu
    params:
    - outputs/fingerprints.json: [baseline-xh-zu]
    deps:
    - outputs/vocabularies/xh-zu.model
    - outputs/corpora/bitext/xh-zu
    - outputs/held-out/xh-zu/dev
    outs:
    - outputs/models/baseline/xh-zu
    - outputs/checkpoints/baseline/xh-zu
    - outputs/records/baseline-xh-zu.json
  baseline-zu-xh:
    cmd: sh .teachback/stage.sh baseline-zu-xh
    params:
    - outputs/fingerprints.json: [baseline-zu-xh]
    deps:
    - outputs/vocabularies/xh-zu.model
    - outputs/corpora/bitext/xh-zu
    - outputs/held-out/xh-zu/dev
    outs:
    - outputs/models/baseline/zu-xh
    - outputs/checkpoints/baseline/zu-xh
    - outputs/records/baseline-zu-xh.json
  multilingual-mt:
    cmd: sh .teachback/stage.sh multilingual-mt
    params:
    - outputs/fingerprints.json: [multilingual-mt]
    deps:
    - outputs/vocabularies/multilingual.model
    - outputs/corpora/bitext/bn-hi
    - outputs/corpora/bitext/en-de
    - outputs/corpora/bitext/en-ha
    - outputs/corpora/bitext/xh-zu
    - outputs/held-out/bn-hi/dev
    - outputs/held-out/en-ha/dev
    - outputs/held-out/xh-zu/dev
    outs:
    - outputs/models/mt
    - outputs/checkpoints/mt
    - outputs/records/multilingual-mt.json
  multilingual-mt-mlm:
    cmd: sh .teachback/stage.sh multilingual-mt-mlm
    params:
    - outputs/fingerprints.json: [multilingual-mt-mlm]
    deps:
    - outputs/vocabularies/multilingual.model
    - outputs/corpora/bitext/bn-hi
    - outputs/corpora/bitext/en-de
    - outputs/corpora/bitext/en-ha
    - outputs/corpora/bitext/xh-zu
    - outputs/held-out/bn-hi/dev
    - outputs/held-out/en-ha/dev
    - outputs/held-out/xh-zu/dev
    - outputs/corpora/monolingual/bn
    - outputs/corpora/monolingual/de
    - outputs/corpora/monolingual/en
    - outputs/corpora/monolingual/ha
    - outputs/corpora/monolingual/hi
    - outputs/corpora/monolingual/xh
    - outputs/corpora/monolingual/zu
    outs:
    - outputs/models/mt-mlm
    - outputs/checkpoints/mt-mlm
    - outputs/records/multilingual-mt-mlm.json
  multilingual-mt-dae:
    cmd: sh .teachback/stage.sh multilingual-mt-dae
    params:
    - outputs/fingerprints.json: [multilingual-mt-dae]
    deps:
    - outputs/vocabularies/multilingual.model
    - outputs/corpora/bitext/bn-hi
    - outputs/corpora/bitext/en-de
    - outputs/corpora/bitext/en-ha
    - outputs/corpora/bitext/xh-zu
    - outputs/held-out/bn-hi/dev
    - outputs/held-out/en-ha/dev
    - outputs/held-out/xh-zu/dev
    - outputs/corpora/monolingual/bn
    - outputs/corpora/monolingual/de
    - outputs/corpora/monolingual/en
    - outputs/corpora/monolingual/ha
    - outputs/corpora/monolingual/hi
    - outputs/corpora/monolingual/xh
    - outputs/corpora/monolingual/zu
    outs:
    - outputs/models/mt-dae
    - outputs/checkpoints/mt-dae
    - outputs/records/multilingual-mt-dae.json
  multilingual-mt-mlm-dae:
    cmd: sh .teachback/stage.sh multilingual-mt-mlm-dae
    params:
    - outputs/fingerprints.json: [multilingual-mt-mlm-dae]
    deps:
    - outputs/vocabularies/multilingual.model
    - outputs/corpora/bitext/bn-hi
    - outputs/corpora/bitext/en-de
    - outputs/corpora/bitext/en-ha
    - outputs/corpora/bitext/xh-zu
    - outputs/held-out/bn-hi/dev
    - outputs/held-out/en-ha/dev
    - outputs/held-out/xh-zu/dev
    - outputs/corpora/monolingual/bn
    - outputs/corpora/monolingual/de
    - outputs/corpora/monolingual/en
    - outputs/corpora/monolingual/ha
    - outputs/corpora/monolingual/hi
    - outputs/corpora/monolingual/xh
    - outputs/corpora/monolingual/zu
    outs:
    - outputs/models/mt-mlm-dae
    - outputs/checkpoints/mt-mlm-dae
    - outputs/records/multilingual-mt-mlm-dae.json
  select-teacher:
    cmd: sh .teachback/stage.sh select-teacher
    params:
    - outputs/fingerprints.json: [select-teacher]
    deps:
    - outputs/models/mt
    - outputs/models/mt-mlm
    - outputs/models/mt-dae
    - outputs/models/mt-mlm-dae
    - outputs/held-out/bn-hi/dev
    - outputs/held-out/en-ha/dev
    - outputs/held-out/xh-zu/dev
    outs:
    - outputs/models/teacher
    - outputs/records/select-teacher.json
  bt1-bn-hi:
    cmd: sh .teachback/stage.sh bt1-bn-hi
    params:
    - outputs/fingerprints.json: [bt1-bn-hi]
    deps:
    - outputs/models/teacher
    - outputs/corpora/monolingual/hi
    outs:
    - outputs/corpora/bt1/bn-hi/part-1
    - outputs/records/bt1-bn-hi.json
  bt1-hi-bn:
    cmd: sh .teachback/stage.sh bt1-hi-bn
    params:
    - outputs/fingerprints.json: [bt1-hi-bn]
    deps:
    - outputs/models/teacher
    - outputs/corpora/monolingual/bn
    outs:
    - outputs/corpora/bt1/hi-bn/part-1
    - outputs/records/bt1-hi-bn.json
  bt1-en-ha:
    cmd: sh .teachback/stage.sh bt1-en-ha
    params:
    - outputs/fingerprints.json: [bt1-en-ha]
    deps:
    - outputs/models/teacher
    - outputs/corpora/monolingual/ha
    outs:
    - outputs/corpora/bt1/en-ha/part-1
    - outputs/records/bt1-en-ha.json
  bt1-ha-en:
    cmd: sh .teachback/stage.sh bt1-ha-en
    params:
    - outputs/fingerprints.json: [bt1-ha-en]
    deps:
    - outputs/models/teacher
    - outputs/corpora/monolingual/en
    outs:
    - outputs/corpora/bt1/ha-en/part-1
    - outputs/records/bt1-ha-en.json
  bt1-xh-zu:
    cmd: sh .teachback/stage.sh bt1-xh-zu
    params:
    - outputs/fingerprints.json: [bt1-xh-zu]
    deps:
    - outputs/models/teacher
    - outputs/corpora/monolingual/zu
    outs:
    - outputs/corpora/bt1/xh-zu/part-1
    - outputs/records/bt1-xh-zu.json
  bt1-zu-xh:
    cmd: sh .teachback/stage.sh bt1-zu-xh
    params:
    - outputs/fingerprints.json: [bt1-zu-xh]
    deps:
    - outputs/models/teacher
    - outputs/corpora/monolingual/xh
    outs:
    - outputs/corpora/bt1/zu-xh/part-1
    - outputs/records/bt1-zu-xh.json
  teacher-bt1:
    cmd: sh .teachback/stage.sh teacher-bt1
    params:
    - outputs/fingerprints.json: [teacher-bt1]
    deps:
    - outputs/vocabularies/multilingual.model
    - outputs/models/teacher
    - outputs/corpora/bitext/bn-hi
    - outputs/corpora/bitext/en-de
    - outputs/corpora/bitext/en-ha
    - outputs/corpora/bitext/xh-zu
    - outputs/held-out/bn-hi/dev
    - outputs/held-out/en-ha/dev
    - outputs/held-out/xh-zu/dev
    - outputs/corpora/monolingual/bn
    - outputs/corpora/monolingual/de
    - outputs/corpora/monolingual/en
    - outputs/corpora/monolingual/ha
    - outputs/corpora/monolingual/hi
    - outputs/corpora/monolingual/xh
    - outputs/corpora/monolingual/zu
    - outputs/corpora/bt1/bn-hi/part-1
    - outputs/corpora/bt1/hi-bn/part-1
    - outputs/corpora/bt1/en-ha/part-1
    - outputs/corpora/bt1/ha-en/part-1
    - outputs/corpora/bt1/xh-zu/part-1
    - outputs/corpora/bt1/zu-xh/part-1
    outs:
    - outputs/models/teacher-bt1
    - outputs/checkpoints/teacher-bt1
    - outputs/records/teacher-bt1.json
  bt2-bn-hi:
    cmd: sh .teachback/stage.sh bt2-bn-hi
    params:
    - outputs/fingerprints.json: [bt2-bn-hi]
    deps:
    - outputs/models/teacher-bt1
    - outputs/corpora/monolingual/hi
    outs:
    - outputs/corpora/bt2/bn-hi/part-1
    - outputs/records/bt2-bn-hi.json
  bt2-hi-bn:
    cmd: sh .teachback/stage.sh bt2-hi-bn
    params:
    - outputs/fingerprints.json: [bt2-hi-bn]
    deps:
    - outputs/models/teacher-bt1
    - outputs/corpora/monolingual/bn
    outs:
    - outputs/corpora/bt2/hi-bn/part-1
    - outputs/records/bt2-hi-bn.json
  bt2-en-ha:
    cmd: sh .teachback/stage.sh bt2-en-ha
    params:
    - outputs/fingerprints.json: [bt2-en-ha]
    deps:
    - outputs/models/teacher-bt1
    - outputs/corpora/monolingual/ha
    outs:
    - outputs/corpora/bt2/en-ha/part-1
    - outputs/records/bt2-en-ha.json
  bt2-ha-en:
    cmd: sh .teachback/stage.sh bt2-ha-en
    params:
    - outputs/fingerprints.json: [bt2-ha-en]
    deps:
    - outputs/models/teacher-bt1
    - outputs/corpora/monolingual/en
    outs:
    - outputs/corpora/bt2/ha-en/part-1
    - outputs/records/bt2-ha-en.json
  bt2-xh-zu:
    cmd: sh .teachback/stage.sh bt2-xh-zu
    params:
    - outputs/fingerprints.json: [bt2-xh-zu]
    deps:
    - outputs/models/teacher-bt1
    - outputs/corpora/monolingual/zu
    outs:
    - outputs/corpora/bt2/xh-zu/part-1
    - outputs/records/bt2-xh-zu.json
  bt2-zu-xh:
    cmd: sh .teachback/stage.sh bt2-zu-xh
    params:
    - outputs/fingerprints.json: [bt2-zu-xh]
    deps:
    - outputs/models/teacher-bt1
    - outputs/corpora/monolingual/xh
    outs:
    - outputs/corpora/bt2/zu-xh/part-1
    - outputs/records/bt2-zu-xh.json
  kd-bn-hi:
    cmd: sh .teachback/stage.sh kd-bn-hi
    params:
    - outputs/fingerprints.json: [kd-bn-hi]
    deps:
    - outputs/models/teacher-bt1
    - outputs/corpora/bitext/bn-hi
    outs:
    - outputs/corpora/kd/bn-hi/part-1
    - outputs/records/kd-bn-hi.json
  student-bn-hi-kd1:
    cmd: sh .teachback/stage.sh student-bn-hi-kd1
    params:
    - outputs/fingerprints.json: [student-bn-hi-kd1]
    deps:
    - outputs/vocabularies/bn-hi.model
    - outputs/models/baseline/bn-hi
    - outputs/corpora/bitext/bn-hi
    - outputs/corpora/kd/bn-hi/part-1
    - outputs/corpora/bt2/bn-hi/part-1
    - outputs/held-out/bn-hi/dev
    outs:
    - outputs/models/sweep/bn-hi-kd1
    - outputs/checkpoints/sweep/bn-hi-kd1
    - outputs/records/student-bn-hi-kd1.json
  student-bn-hi-kd3:
    cmd: sh .teachback/stage.sh student-bn-hi-kd3
    params:
    - outputs/fingerprints.json: [student-bn-hi-kd3]
    deps:
    - outputs/vocabularies/bn-hi.model
    - outputs/models/baseline/bn-hi
    - outputs/corpora/bitext/bn-hi
    - outputs/corpora/kd/bn-hi/part-1
    - outputs/corpora/bt2/bn-hi/part-1
    - outputs/held-out/bn-hi/dev
    outs:
    - outputs/models/sweep/bn-hi-kd3
    - outputs/checkpoints/sweep/bn-hi-kd3
    - outputs/records/student-bn-hi-kd3.json
  select-student-bn-hi:
    cmd: sh .teachback/stage.sh select-student-bn-hi
    params:
    - outputs/fingerprints.json: [select-student-bn-hi]
    deps:
    - outputs/models/sweep/bn-hi-kd1
    - outputs/models/sweep/bn-hi-kd3
    - outputs/held-out/bn-hi/dev
    outs:
    - outputs/models/student/bn-hi
    - outputs/records/select-student-bn-hi.json
  hypotheses-bn-hi:
    cmd: sh .teachback/stage.sh hypotheses-bn-hi
    params:
    - outputs/fingerprints.json: [hypotheses-bn-hi]
    deps:
    - outputs/models/student/bn-hi
    - outputs/corpora/bitext/bn-hi
    outs:
    - outputs/corpora/hypotheses/bn-hi/part-1
    - outputs/records/hypotheses-bn-hi.json
  combination-bn-hi:
    cmd: sh .teachback/stage.sh combination-bn-hi
    params:
    - outputs/fingerprints.json: [combination-bn-hi]
    deps:
    - outputs/vocabularies/multilingual.model
    - outputs/models/teacher-bt1
    - outputs/models/student/bn-hi
    - outputs/corpora/kd/bn-hi/part-1
    - outputs/corpora/hypotheses/bn-hi/part-1
    - outputs/held-out/bn-hi/dev-for-combiner
    - outputs/held-out/bn-hi/dev-kept-out
    outs:
    - outputs/models/combination/bn-hi
    - outputs/checkpoints/combination/bn-hi
    - outputs/records/combination-bn-hi.json
  final-bn-hi:
    cmd: sh .teachback/stage.sh final-bn-hi
    params:
    - outputs/fingerprints.json: [final-bn-hi]
    deps:
    - outputs/models/baseline/bn-hi
    - outputs/models/student/bn-hi
    - outputs/models/teacher
    - outputs/models/teacher-bt1
    - outputs/models/combination/bn-hi
    - outputs/held-out/bn-hi/dev-kept-out
    outs:
    - outputs/models/final/bn-hi
    - outputs/records/final-bn-hi.json
  kd-hi-bn:
    cmd: sh .teachback/stage.sh kd-hi-bn
    params:
    - outputs/fingerprints.json: [kd-hi-bn]
    deps:
    - outputs/models/teacher-bt1
    - outputs/corpora/bitext/bn-hi
    outs:
    - outputs/corpora/kd/hi-bn/part-1
    - outputs/records/kd-hi-bn.json
  student-hi-bn-kd1:
    cmd: sh .teachback/stage.sh student-hi-bn-kd1
    params:
    - outputs/fingerprints.json: [student-hi-bn-kd1]
    deps:
    - outputs/vocabularies/bn-hi.model
    - outputs/models/baseline/hi-bn
    - outputs/corpora/bitext/bn-hi
    - outputs/corpora/kd/hi-bn/part-1
    - outputs/corpora/bt2/hi-bn/part-1
    - outputs/held-out/bn-hi/dev
    outs:
    - outputs/models/sweep/hi-bn-kd1
    - outputs/checkpoints/sweep/hi-bn-kd1
    - outputs/records/student-hi-bn-kd1.json
  student-hi-bn-kd3:
    cmd: sh .teachback/stage.sh student-hi-bn-kd3
    params:
    - outputs/fingerprints.json: [student-hi-bn-kd3]
    deps:
    - outputs/vocabularies/bn-hi.model
    - outputs/models/baseline/hi-bn
    - outputs/corpora/bitext/bn-hi
    - outputs/corpora/kd/hi-bn/part-1
    - outputs/corpora/bt2/hi-bn/part-1
    - outputs/held-out/bn-hi/dev
    outs:
    - outputs/models/sweep/hi-bn-kd3
    - outputs/checkpoints/sweep/hi-bn-kd3
    - outputs/records/student-hi-bn-kd3.json
  select-student-hi-bn:
    cmd: sh .teachback/stage.sh select-student-hi-bn
    params:
    - outputs/fingerprints.json: [select-student-hi-bn]
    deps:
    - outputs/models/sweep/hi-bn-kd1
    - outputs/models/sweep/hi-bn-kd3
    - outputs/held-out/bn-hi/dev
    outs:
    - outputs/models/student/hi-bn
    - outputs/records/select-student-hi-bn.json
  hypotheses-hi-bn:
    cmd: sh .teachback/stage.sh hypotheses-hi-bn
    params:
    - outputs/fingerprints.json: [hypotheses-hi-bn]
    deps:
    - outputs/models/student/hi-bn
    - outputs/corpora/bitext/bn-hi
    outs:
    - outputs/corpora/hypotheses/hi-bn/part-1
    - outputs/records/hypotheses-hi-bn.json
  combination-hi-bn:
    cmd: sh .teachback/stage.sh combination-hi-bn
    params:
    - outputs/fingerprints.json: [combination-hi-bn]
    deps:
    - outputs/vocabularies/multilingual.model
    - outputs/models/teacher-bt1
    - outputs/models/student/hi-bn
    - outputs/corpora/kd/hi-bn/part-1
    - outputs/corpora/hypotheses/hi-bn/part-1
    - outputs/held-out/bn-hi/dev-for-combiner
    - outputs/held-out/bn-hi/dev-kept-out
    outs:
    - outputs/models/combination/hi-bn
    - outputs/checkpoints/combination/hi-bn
    - outputs/records/combination-hi-bn.json
  final-hi-bn:
    cmd: sh .teachback/stage.sh final-hi-bn
    params:
    - outputs/fingerprints.json: [final-hi-bn]
    deps:
    - outputs/models/baseline/hi-bn
    - outputs/models/student/hi-bn
    - outputs/models/teacher
    - outputs/models/teacher-bt1
    - outputs/models/combination/hi-bn
    - outputs/held-out/bn-hi/dev-kept-out
    outs:
    - outputs/models/final/hi-bn
    - outputs/records/final-hi-bn.json
  kd-en-ha:
    cmd: sh .teachback/stage.sh kd-en-ha
    params:
    - outputs/fingerprints.json: [kd-en-ha]
    deps:
    - outputs/models/teacher-bt1
    - outputs/corpora/bitext/en-ha
    outs:
    - outputs/corpora/kd/en-ha/part-1
    - outputs/records/kd-en-ha.json
  student-en-ha-kd1:
    cmd: sh .teachback/stage.sh student-en-ha-kd1
    params:
    - outputs/fingerprints.json: [student-en-ha-kd1]
    deps:
    - outputs/vocabularies/en-ha.model
    - outputs/models/baseline/en-ha
    - outputs/corpora/bitext/en-ha
    - outputs/corpora/kd/en-ha/part-1
    - outputs/corpora/bt2/en-ha/part-1
    - outputs/held-out/en-ha/dev
    outs:
    - outputs/models/sweep/en-ha-kd1
    - outputs/checkpoints/sweep/en-ha-kd1
    - outputs/records/student-en-ha-kd1.json
  student-en-ha-kd3:
    cmd: sh .teachback/stage.sh student-en-ha-kd3
    params:
    - outputs/fingerprints.json: [student-en-ha-kd3]
    deps:
    - outputs/vocabularies/en-ha.model
    - outputs/models/baseline/en-ha
    - outputs/corpora/bitext/en-ha
    - outputs/corpora/kd/en-ha/part-1
    - outputs/corpora/bt2/en-ha/part-1
    - outputs/held-out/en-ha/dev
    outs:
    - outputs/models/sweep/en-ha-kd3
    - outputs/checkpoints/sweep/en-ha-kd3
    - outputs/records/student-en-ha-kd3.json
  select-student-en-ha:
    cmd: sh .teachback/stage.sh select-student-en-ha
    params:
    - outputs/fingerprints.json: [select-student-en-ha]
    deps:
    - outputs/models/sweep/en-ha-kd1
    - outputs/models/sweep/en-ha-kd3
    - outputs/held-out/en-ha/dev
    outs:
    - outputs/models/student/en-ha
    - outputs/records/select-student-en-ha.json
  hypotheses-en-ha:
    cmd: sh .teachback/stage.sh hypotheses-en-ha
    params:
    - outputs/fingerprints.json: [hypotheses-en-ha]
    deps:
    - outputs/models/student/en-ha
    - outputs/corpora/bitext/en-ha
    outs:
    - outputs/corpora/hypotheses/en-ha/part-1
    - outputs/records/hypotheses-en-ha.json
  combination-en-ha:
    cmd: sh .teachback/stage.sh combination-en-ha
    params:
    - outputs/fingerprints.json: [combination-en-ha]
    deps:
    - outputs/vocabularies/multilingual.model
    - outputs/models/teacher-bt1
    - outputs/models/student/en-ha
    - outputs/corpora/kd/en-ha/part-1
    - outputs/corpora/hypotheses/en-ha/part-1
    - outputs/held-out/en-ha/dev-for-combiner
    - outputs/held-out/en-ha/dev-kept-out
    outs:
    - outputs/models/combination/en-ha
    - outputs/checkpoints/combination/en-ha
    - outputs/records/combination-en-ha.json
  final-en-ha:
    cmd: sh .teachback/stage.sh final-en-ha
    params:
    - outputs/fingerprints.json: [final-en-ha]
    deps:
    - outputs/models/baseline/en-ha
    - outputs/models/student/en-ha
    - outputs/models/teacher
    - outputs/models/teacher-bt1
    - outputs/models/combination/en-ha
    - outputs/held-out/en-ha/dev-kept-out
    outs:
    - outputs/models/final/en-ha
    - outputs/records/final-en-ha.json
  kd-ha-en:
    cmd: sh .teachback/stage.sh kd-ha-en
    params:
    - outputs/fingerprints.json: [kd-ha-en]
    deps:
    - outputs/models/teacher-bt1
    - outputs/corpora/bitext/en-ha
    outs:
    - outputs/corpora/kd/ha-en/part-1
    - outputs/records/kd-ha-en.json
  student-ha-en-kd1:
    cmd: sh .teachback/stage.sh student-ha-en-kd1
    params:
    - outputs/fingerprints.json: [student-ha-en-kd1]
    deps:
    - outputs/vocabularies/en-ha.model
    - outputs/models/baseline/ha-en
    - outputs/corpora/bitext/en-ha
    - outputs/corpora/kd/ha-en/part-1
    - outputs/corpora/bt2/ha-en/part-1
    - outputs/held-out/en-ha/dev
    outs:
    - outputs/models/sweep/ha-en-kd1
    - outputs/checkpoints/sweep/ha-en-kd1
    - outputs/records/student-ha-en-kd1.json
  student-ha-en-kd3:
    cmd: sh .teachback/stage.sh student-ha-en-kd3
    params:
    - outputs/fingerprints.json: [student-ha-en-kd3]
    deps:
    - outputs/vocabularies/en-ha.model
    - outputs/models/baseline/ha-en
    - outputs/corpora/bitext/en-ha
    - outputs/corpora/kd/ha-en/part-1
    - outputs/corpora/bt2/ha-en/part-1
    - outputs/held-out/en-ha/dev
    outs:
    - outputs/models/sweep/ha-en-kd3
    - outputs/checkpoints/sweep/ha-en-kd3
    - outputs/records/student-ha-en-kd3.json
  select-student-ha-en:
    cmd: sh .teachback/stage.sh select-student-ha-en
    params:
    - outputs/fingerprints.json: [select-student-ha-en]
    deps:
    - outputs/models/sweep/ha-en-kd1
    - outputs/models/sweep/ha-en-kd3
    - outputs/held-out/en-ha/dev
    outs:
    - outputs/models/student/ha-en
    - outputs/records/select-student-ha-en.json
  hypotheses-ha-en:
    cmd: sh .teachback/stage.sh hypotheses-ha-en
    params:
    - outputs/fingerprints.json: [hypotheses-ha-en]
    deps:
    - outputs/models/student/ha-en
    - outputs/corpora/bitext/en-ha
    outs:
    - outputs/corpora/hypotheses/ha-en/part-1
    - outputs/records/hypotheses-ha-en.json
  combination-ha-en:
    cmd: sh .teachback/stage.sh combination-ha-en
    params:
    - outputs/fingerprints.json: [combination-ha-en]
    deps:
    - outputs/vocabularies/multilingual.model
    - outputs/models/teacher-bt1
    - outputs/models/student/ha-en
    - outputs/corpora/kd/ha-en/part-1
    - outputs/corpora/hypotheses/ha-en/part-1
    - outputs/held-out/en-ha/dev-for-combiner
    - outputs/held-out/en-ha/dev-kept-out
    outs:
    - outputs/models/combination/ha-en
    - outputs/checkpoints/combination/ha-en
    - outputs/records/combination-ha-en.json
  final-ha-en:
    cmd: sh .teachback/stage.sh final-ha-en
    params:
    - outputs/fingerprints.json: [final-ha-en]
    deps:
    - outputs/models/baseline/ha-en
    - outputs/models/student/ha-en
    - outputs/models/teacher
    - outputs/models/teacher-bt1
    - outputs/models/combination/ha-en
    - outputs/held-out/en-ha/dev-kept-out
    outs:
    - outputs/models/final/ha-en
    - outputs/records/final-ha-en.json
  kd-xh-zu:
    cmd: sh .teachback/stage.sh kd-xh-zu
    params:
    - outputs/fingerprints.json: [kd-xh-zu]
    deps:
    - outputs/models/teacher-bt1
    - outputs/corpora/bitext/xh-zu
    outs:
    - outputs/corpora/kd/xh-zu/part-1
    - outputs/records/kd-xh-zu.json
  student-xh-zu-kd1:
    cmd: sh .teachback/stage.sh student-xh-zu-kd1
    params:
    - outputs/fingerprints.json: [student-xh-zu-kd1]
    deps:
    - outputs/vocabularies/xh-zu.model
    - outputs/models/baseline/xh-zu
    - outputs/corpora/bitext/xh-zu
    - outputs/corpora/kd/xh-zu/part-1
    - outputs/corpora/bt2/xh-zu/part-1
    - outputs/held-out/xh-zu/dev
    outs:
    - outputs/models/sweep/xh-zu-kd1
    - outputs/checkpoints/sweep/xh-zu-kd1
    - outputs/records/student-xh-zu-kd1.json
  student-xh-zu-kd3:
    cmd: sh .teachback/stage.sh student-xh-zu-kd3
    params:
    - outputs/fingerprints.json: [student-xh-zu-kd3]
    deps:
    - outputs/vocabularies/xh-zu.model
    - outputs/models/baseline/xh-zu
    - outputs/corpora/bitext/xh-zu
    - outputs/corpora/kd/xh-zu/part-1
    - outputs/corpora/bt2/xh-zu/part-1
    - outputs/held-out/xh-zu/dev
    outs:
    - outputs/models/sweep/xh-zu-kd3
    - outputs/checkpoints/sweep/xh-zu-kd3
    - outputs/records/student-xh-zu-kd3.json
  select-student-xh-zu:
    cmd: sh .teachback/stage.sh select-student-xh-zu
    params:
    - outputs/fingerprints.json: [select-student-xh-zu]
    deps:
    - outputs/models/sweep/xh-zu-kd1
    - outputs/models/sweep/xh-zu-kd3
    - outputs/held-out/xh-zu/dev
    outs:
    - outputs/models/student/xh-zu
    - outputs/records/select-student-xh-zu.json
  hypotheses-xh-zu:
    cmd: sh .teachback/stage.sh hypotheses-xh-zu
    params:
    - outputs/fingerprints.json: [hypotheses-xh-zu]
    deps:
    - outputs/models/student/xh-zu
    - outputs/corpora/bitext/xh-zu
    outs:
    - outputs/corpora/hypotheses/xh-zu/part-1
    - outputs/records/hypotheses-xh-zu.json
  combination-xh-zu:
    cmd: sh .teachback/stage.sh combination-xh-zu
    params:
    - outputs/fingerprints.json: [combination-xh-zu]
    deps:
    - outputs/vocabularies/multilingual.model
    - outputs/models/teacher-bt1
    - outputs/models/student/xh-zu
    - outputs/corpora/kd/xh-zu/part-1
    - outputs/corpora/hypotheses/xh-zu/part-1
    - outputs/held-out/xh-zu/dev-for-combiner
    - outputs/held-out/xh-zu/dev-kept-out
    outs:
    - outputs/models/combination/xh-zu
    - outputs/checkpoints/combination/xh-zu
    - outputs/records/combination-xh-zu.json
  final-xh-zu:
    cmd: sh .teachback/stage.sh final-xh-zu
    params:
    - outputs/fingerprints.json: [final-xh-zu]
    deps:
    - outputs/models/baseline/xh-zu
    - outputs/models/student/xh-zu
    - outputs/models/teacher
    - outputs/models/teacher-bt1
    - outputs/models/combination/xh-zu
    - outputs/held-out/xh-zu/dev-kept-out
    outs:
    - outputs/models/final/xh-zu
    - outputs/records/final-xh-zu.json
  kd-zu-xh:
    cmd: sh .teachback/stage.sh kd-zu-xh
    params:
    - outputs/fingerprints.json: [kd-zu-xh]
    deps:
    - outputs/models/teacher-bt1
    - outputs/corpora/bitext/xh-zu
    outs:
    - outputs/corpora/kd/zu-xh/part-1
    - outputs/records/kd-zu-xh.json
  student-zu-xh-kd1:
    cmd: sh .teachback/stage.sh student-zu-xh-kd1
    params:
    - outputs/fingerprints.json: [student-zu-xh-kd1]
    deps:
    - outputs/vocabularies/xh-zu.model
    - outputs/models/baseline/zu-xh
    - outputs/corpora/bitext/xh-zu
    - outputs/corpora/kd/zu-xh/part-1
    - outputs/corpora/bt2/zu-xh/part-1
    - outputs/held-out/xh-zu/dev
    outs:
    - outputs/models/sweep/zu-xh-kd1
    - outputs/checkpoints/sweep/zu-xh-kd1
    - outputs/records/student-zu-xh-kd1.json
  student-zu-xh-kd3:
    cmd: sh .teachback/stage.sh student-zu-xh-kd3
    params:
    - outputs/fingerprints.json: [student-zu-xh-kd3]
    deps:
    - outputs/vocabularies/xh-zu.model
    - outputs/models/baseline/zu-xh
    - outputs/corpora/bitext/xh-zu
    - outputs/corpora/kd/zu-xh/part-1
    - outputs/corpora/bt2/zu-xh/part-1
    - outputs/held-out/xh-zu/dev
    outs:
    - outputs/models/sweep/zu-xh-kd3
    - outputs/checkpoints/sweep/zu-xh-kd3
    - outputs/records/student-zu-xh-kd3.json
  select-student-zu-xh:
    cmd: sh .teachback/stage.sh select-student-zu-xh
    params:
    - outputs/fingerprints.json: [select-student-zu-xh]
    deps:
    - outputs/models/sweep/zu-xh-kd1
    - outputs/models/sweep/zu-xh-kd3
    - outputs/held-out/xh-zu/dev
    outs:
    - outputs/models/student/zu-xh
    - outputs/records/select-student-zu-xh.json
  hypotheses-zu-xh:
    cmd: sh .teachback/stage.sh hypotheses-zu-xh
    params:
    - outputs/fingerprints.json: [hypotheses-zu-xh]
    deps:
    - outputs/models/student/zu-xh
    - outputs/corpora/bitext/xh-zu
    outs:
    - outputs/corpora/hypotheses/zu-xh/part-1
    - outputs/records/hypotheses-zu-xh.json
  combination-zu-xh:
    cmd: sh .teachback/stage.sh combination-zu-xh
    params:
    - outputs/fingerprints.json: [combination-zu-xh]
    deps:
    - outputs/vocabularies/multilingual.model
    - outputs/models/teacher-bt1
    - outputs/models/student/zu-xh
    - outputs/corpora/kd/zu-xh/part-1
    - outputs/corpora/hypotheses/zu-xh/part-1
    - outputs/held-out/xh-zu/dev-for-combiner
    - outputs/held-out/xh-zu/dev-kept-out
    outs:
    - outputs/models/combination/zu-xh
    - outputs/checkpoints/combination/zu-xh
    - outputs/records/combination-zu-xh.json
  final-zu-xh:
    cmd: sh .teachback/stage.sh final-zu-xh
    params:
    - outputs/fingerprints.json: [final-zu-xh]
    deps:
    - outputs/models/baseline/zu-xh
    - outputs/models/student/zu-xh
    - outputs/models/teacher
    - outputs/models/teacher-bt1
    - outputs/models/combination/zu-xh
    - outputs/held-out/xh-zu/dev-kept-out
    outs:
    - outputs/models/final/zu-xh
    - outputs/records/final-zu-xh.json
  evaluate-copy:
    cmd: sh .teachback/stage.sh evaluate-copy
    params:
    - outputs/fingerprints.json: [evaluate-copy]
    deps:
    - outputs/held-out/bn-hi/dev-kept-out
    - outputs/held-out/en-de/dev-kept-out
    - outputs/held-out/en-ha/dev-kept-out
    - outputs/held-out/xh-zu/dev-kept-out
    - outputs/held-out/bn-hi/tests
    - outputs/held-out/en-de/tests
    - outputs/held-out/en-ha/tests
    - outputs/held-out/xh-zu/tests
    outs:
    - outputs/translations/copy
    - outputs/records/evaluate-copy.json
  evaluate-baseline:
    cmd: sh .teachback/stage.sh evaluate-baseline
    params:
    - outputs/fingerprints.json: [evaluate-baseline]
    deps:
    - outputs/models/baseline/bn-hi
    - outputs/models/baseline/hi-bn
    - outputs/models/baseline/en-ha
    - outputs/models/baseline/ha-en
    - outputs/models/baseline/xh-zu
    - outputs/models/baseline/zu-xh
    - outputs/held-out/bn-hi/dev-kept-out
    - outputs/held-out/en-ha/dev-kept-out
    - outputs/held-out/xh-zu/dev-kept-out
    - outputs/held-out/bn-hi/tests
    - outputs/held-out/en-ha/tests
    - outputs/held-out/xh-zu/tests
    outs:
    - outputs/translations/baseline
    - outputs/records/evaluate-baseline.json
  evaluate-mt:
    cmd: sh .teachback/stage.sh evaluate-mt
    params:
    - outputs/fingerprints.json: [evaluate-mt]
    deps:
    - outputs/models/mt
    - outputs/held-out/bn-hi/dev-kept-out
    - outputs/held-out/en-de/dev-kept-out
    - outputs/held-out/en-ha/dev-kept-out
    - outputs/held-out/xh-zu/dev-kept-out
    - outputs/held-out/bn-hi/tests
    - outputs/held-out/en-de/tests
    - outputs/held-out/en-ha/tests
    - outputs/held-out/xh-zu/tests
    outs:
    - outputs/translations/mt
    - outputs/records/evaluate-mt.json
  evaluate-mt-mlm:
    cmd: sh .teachback/stage.sh evaluate-mt-mlm
    params:
    - outputs/fingerprints.json: [evaluate-mt-mlm]
    deps:
    - outputs/models/mt-mlm
    - outputs/held-out/bn-hi/dev-kept-out
    - outputs/held-out/en-de/dev-kept-out
    - outputs/held-out/en-ha/dev-kept-out
    - outputs/held-out/xh-zu/dev-kept-out
    - outputs/held-out/bn-hi/tests
    - outputs/held-out/en-de/tests
    - outputs/held-out/en-ha/tests
    - outputs/held-out/xh-zu/tests
    outs:
    - outputs/translations/mt-mlm
    - outputs/records/evaluate-mt-mlm.json
  evaluate-mt-dae:
    cmd: sh .teachback/stage.sh evaluate-mt-dae
    params:
    - outputs/fingerprints.json: [evaluate-mt-dae]
    deps:
    - outputs/models/mt-dae
    - outputs/held-out/bn-hi/dev-kept-out
    - outputs/held-out/en-de/dev-kept-out
    - outputs/held-out/en-ha/dev-kept-out
    - outputs/held-out/xh-zu/dev-kept-out
    - outputs/held-out/bn-hi/tests
    - outputs/held-out/en-de/tests
    - outputs/held-out/en-ha/tests
    - outputs/held-out/xh-zu/tests
    outs:
    - outputs/translations/mt-dae
    - outputs/records/evaluate-mt-dae.json
  evaluate-mt-mlm-dae:
    cmd: sh .teachback/stage.sh evaluate-mt-mlm-dae
    params:
    - outputs/fingerprints.json: [evaluate-mt-mlm-dae]
    deps:
    - outputs/models/mt-mlm-dae
    - outputs/held-out/bn-hi/dev-kept-out
    - outputs/held-out/en-de/dev-kept-out
    - outputs/held-out/en-ha/dev-kept-out
    - outputs/held-out/xh-zu/dev-kept-out
    - outputs/held-out/bn-hi/tests
    - outputs/held-out/en-de/tests
    - outputs/held-out/en-ha/tests
    - outputs/held-out/xh-zu/tests
    outs:
    - outputs/translations/mt-mlm-dae
    - outputs/records/evaluate-mt-mlm-dae.json
  evaluate-teacher-bt1:
    cmd: sh .teachback/stage.sh evaluate-teacher-bt1
    params:
    - outputs/fingerprints.json: [evaluate-teacher-bt1]
    deps:
    - outputs/models/teacher-bt1
    - outputs/held-out/bn-hi/dev-kept-out
    - outputs/held-out/en-de/dev-kept-out
    - outputs/held-out/en-ha/dev-kept-out
    - outputs/held-out/xh-zu/dev-kept-out
    - outputs/held-out/bn-hi/tests
    - outputs/held-out/en-de/tests
    - outputs/held-out/en-ha/tests
    - outputs/held-out/xh-zu/tests
    outs:
    - outputs/translations/teacher-bt1
    - outputs/records/evaluate-teacher-bt1.json
  evaluate-student:
    cmd: sh .teachback/stage.sh evaluate-student
    params:
    - outputs/fingerprints.json: [evaluate-student]
    deps:
    - outputs/models/student/bn-hi
    - outputs/models/student/hi-bn
    - outputs/models/student/en-ha
    - outputs/models/student/ha-en
    - outputs/models/student/xh-zu
    - outputs/models/student/zu-xh
    - outputs/held-out/bn-hi/dev-kept-out
    - outputs/held-out/en-ha/dev-kept-out
    - outputs/held-out/xh-zu/dev-kept-out
    - outputs/held-out/bn-hi/tests
    - outputs/held-out/en-ha/tests
    - outputs/held-out/xh-zu/tests
    outs:
    - outputs/translations/student
    - outputs/records/evaluate-student.json
  evaluate-combination:
    cmd: sh .teachback/stage.sh evaluate-combination
    params:
    - outputs/fingerprints.json: [evaluate-combination]
    deps:
    - outputs/models/combination/bn-hi
    - outputs/models/combination/hi-bn
    - outputs/models/combination/en-ha
    - outputs/models/combination/ha-en
    - outputs/models/combination/xh-zu
    - outputs/models/combination/zu-xh
    - outputs/held-out/bn-hi/dev-kept-out
    - outputs/held-out/en-ha/dev-kept-out
    - outputs/held-out/xh-zu/dev-kept-out
    - outputs/held-out/bn-hi/tests
    - outputs/held-out/en-ha/tests
    - outputs/held-out/xh-zu/tests
    outs:
    - outputs/translations/combination
    - outputs/records/evaluate-combination.json
  evaluate-final:
    cmd: sh .teachback/stage.sh evaluate-final
    params:
    - outputs/fingerprints.json: [evaluate-final]
    deps:
    - outputs/models/final/bn-hi
    - outputs/models/final/hi-bn
    - outputs/models/final/en-ha
    - outputs/models/final/ha-en
    - outputs/models/final/xh-zu
    - outputs/models/final/zu-xh
    - outputs/held-out/bn-hi/dev-kept-out
    - outputs/held-out/en-ha/dev-kept-out
    - outputs/held-out/xh-zu/dev-kept-out
    - outputs/held-out/bn-hi/tests
    - outputs/held-out/en-ha/tests
    - outputs/held-out/xh-zu/tests
    - outputs/records/final-bn-hi.json
    - outputs/records/final-hi-bn.json
    - outputs/records/final-en-ha.json
    - outputs/records/final-ha-en.json
    - outputs/records/final-xh-zu.json
    - outputs/records/final-zu-xh.json
    - outputs/translations/baseline
    - outputs/translations/student
    - outputs/translations/teacher-bt1
    - outputs/translations/combination
    outs:
    - outputs/translations/final
    - outputs/records/evaluate-final.json
  significance:
    cmd: sh .teachback/stage.sh significance
    params:
    - outputs/fingerprints.json: [significance]
    deps:
    - outputs/translations/copy
    - outputs/translations/baseline
    - outputs/translations/mt
    - outputs/translations/mt-mlm
    - outputs/translations/mt-dae
    - outputs/translations/mt-mlm-dae
    - outputs/translations/teacher-bt1
    - outputs/translations/student
    - outputs/translations/combination
    - outputs/translations/final
    - outputs/held-out/bn-hi/dev-kept-out
    - outputs/held-out/en-de/dev-kept-out
    - outputs/held-out/en-ha/dev-kept-out
    - outputs/held-out/xh-zu/dev-kept-out
    - outputs/held-out/bn-hi/tests
    - outputs/held-out/en-de/tests
    - outputs/held-out/en-ha/tests
    - outputs/held-out/xh-zu/tests
    - outputs/records/select-teacher.json
    outs:
    - outputs/records/significance.json
  off-target:
    cmd: sh .teachback/stage.sh off-target
    params:
    - outputs/fingerprints.json: [off-target]
    deps:
    - outputs/translations/copy
    - outputs/translations/baseline
    - outputs/translations/mt
    - outputs/translations/mt-mlm
    - outputs/translations/mt-dae
    - outputs/translations/mt-mlm-dae
    - outputs/translations/teacher-bt1
    - outputs/translations/student
    - outputs/translations/combination
    - outputs/translations/final
    - outputs/held-out/bn-hi/dev-kept-out
    - outputs/held-out/en-de/dev-kept-out
    - outputs/held-out/en-ha/dev-kept-out
    - outputs/held-out/xh-zu/dev-kept-out
    - outputs/held-out/bn-hi/tests
    - outputs/held-out/en-de/tests
    - outputs/held-out/en-ha/tests
    - outputs/held-out/xh-zu/tests
    - outputs/corpora/bitext/bn-hi
    - outputs/corpora/monolingual/bn
    - outputs/corpora/bitext/en-de
    - outputs/corpora/monolingual/de
    - outputs/corpora/bitext/en-ha
    - outputs/corpora/monolingual/en
    - outputs/corpora/monolingual/ha
    - outputs/corpora/monolingual/hi
    - outputs/corpora/bitext/xh-zu
    - outputs/corpora/monolingual/xh
    - outputs/corpora/monolingual/zu
    outs:
    - outputs/records/off-target.json
  report:
    cmd: sh .teachback/stage.sh report
    params:
    - outputs/fingerprints.json: [report]
    deps:
    - outputs/records/held-out-bn-hi.json
    - outputs/records/held-out-en-de.json
    - outputs/records/held-out-en-ha.json
    - outputs/records/held-out-xh-zu.json
    - outputs/records/prepare-bn-hi.json
    - outputs/records/prepare-en-de.json
    - outputs/records/prepare-en-ha.json
    - outputs/records/prepare-xh-zu.json
    - outputs/records/prepare-bn.json
    - outputs/records/prepare-de.json
    - outputs/records/prepare-en.json
    - outputs/records/prepare-ha.json
    - outputs/records/prepare-hi.json
    - outputs/records/prepare-xh.json
    - outputs/records/prepare-zu.json
    - outputs/records/baseline-bn-hi.json
    - outputs/records/baseline-hi-bn.json
    - outputs/records/baseline-en-ha.json
    - outputs/records/baseline-ha-en.json
    - outputs/records/baseline-xh-zu.json
    - outputs/records/baseline-zu-xh.json
    - outputs/records/multilingual-mt.json
    - outputs/records/multilingual-mt-mlm.json
    - outputs/records/multilingual-mt-dae.json
    - outputs/records/multilingual-mt-mlm-dae.json
    - outputs/records/select-teacher.json
    - outputs/records/bt1-bn-hi.json
    - outputs/records/bt1-hi-bn.json
    - outputs/records/bt1-en-ha.json
    - outputs/records/bt1-ha-en.json
    - outputs/records/bt1-xh-zu.json
    - outputs/records/bt1-zu-xh.json
    - outputs/records/teacher-bt1.json
    - outputs/records/bt2-bn-hi.json
    - outputs/records/bt2-hi-bn.json
    - outputs/records/bt2-en-ha.json
    - outputs/records/bt2-ha-en.json
    - outputs/records/bt2-xh-zu.json
    - outputs/records/bt2-zu-xh.json
    - outputs/records/kd-bn-hi.json
    - outputs/records/student-bn-hi-kd1.json
    - outputs/records/student-bn-hi-kd3.json
    - outputs/records/select-student-bn-hi.json
    - outputs/records/hypotheses-bn-hi.json
    - outputs/records/combination-bn-hi.json
    - outputs/records/final-bn-hi.json
    - outputs/records/kd-hi-bn.json
    - outputs/records/student-hi-bn-kd1.json
    - outputs/records/student-hi-bn-kd3.json
    - outputs/records/select-student-hi-bn.json
    - outputs/records/hypotheses-hi-bn.json
    - outputs/records/combination-hi-bn.json
    - outputs/records/final-hi-bn.json
    - outputs/records/kd-en-ha.json
    - outputs/records/student-en-ha-kd1.json
    - outputs/records/student-en-ha-kd3.json
    - outputs/records/select-student-en-ha.json
    - outputs/records/hypotheses-en-ha.json
    - outputs/records/combination-en-ha.json
    - outputs/records/final-en-ha.json
    - outputs/records/kd-ha-en.json
    - outputs/records/student-ha-en-kd1.json
    - outputs/records/student-ha-en-kd3.json
    - outputs/records/select-student-ha-en.json
    - outputs/records/hypotheses-ha-en.json
    - outputs/records/combination-ha-en.json
    - outputs/records/final-ha-en.json
    - outputs/records/kd-xh-zu.json
    - outputs/records/student-xh-zu-kd1.json
    - outputs/records/student-xh-zu-kd3.json
    - outputs/records/select-student-xh-zu.json
    - outputs/records/hypotheses-xh-zu.json
    - outputs/records/combination-xh-zu.json
    - outputs/records/final-xh-zu.json
    - outputs/records/kd-zu-xh.json
    - outputs/records/student-zu-xh-kd1.json
    - outputs/records/student-zu-xh-kd3.json
    - outputs/records/select-student-zu-xh.json
    - outputs/records/hypotheses-zu-xh.json
    - outputs/records/combination-zu-xh.json
    - outputs/records/final-zu-xh.json
    - outputs/records/evaluate-copy.json
    - outputs/records/evaluate-baseline.json
    - outputs/records/evaluate-mt.json
    - outputs/records/evaluate-mt-mlm.json
    - outputs/records/evaluate-mt-dae.json
    - outputs/records/evaluate-mt-mlm-dae.json
    - outputs/records/evaluate-teacher-bt1.json
    - outputs/records/evaluate-student.json
    - outputs/records/evaluate-combination.json
    - outputs/records/evaluate-final.json
    - outputs/records/significance.json
    - outputs/records/off-target.json
    - outputs/records/report-data.json
    - outputs/translations/copy
    - outputs/translations/baseline
    - outputs/translations/mt
    - outputs/translations/mt-mlm
    - outputs/translations/mt-dae
    - outputs/translations/mt-mlm-dae
    - outputs/translations/teacher-bt1
    - outputs/translations/student
    - outputs/translations/combination
    - outputs/translations/final
    - outputs/held-out/bn-hi/dev-kept-out
    - outputs/held-out/en-de/dev-kept-out
    - outputs/held-out/en-ha/dev-kept-out
    - outputs/held-out/xh-zu/dev-kept-out
    - outputs/held-out/bn-hi/tests
    - outputs/held-out/en-de/tests
    - outputs/held-out/en-ha/tests
    - outputs/held-out/xh-zu/tests
    - outputs/corpora/bitext/bn-hi
    - outputs/corpora/bitext/en-ha
    - outputs/corpora/bitext/xh-zu
    outs:
    - reports/scores.json
    - reports/summary.txt
    - reports/curves
    - outputs/report.html
    - outputs/records/report.json
    metrics:
    - reports/headline.json
  publish:
    cmd: sh .teachback/stage.sh publish
    deps:
    - outputs/records/report.json
    always_changed: true
plots:
- reports/curves:
    x: update
    y: [train_loss, dev_loss]
    y_label: nats per token
