# The wmt21 profile: the system of Hendy et al. 2021, for GPUs. Values marked "paper" are theirs.
# The paper does not give the others, which are our choices and have not been tuned at this size.
# After an edit, `teachback plan` lists what would rerun.
version: 1

# The WMT21 constrained data. THESE ADDRESSES ARE UNCONFIRMED: they and their columns come from the
# index of mtdata 0.5.1, the checksums from sacrebleu, and none has been opened. Compare the list
# with https://statmt.org/wmt21/translation-task.html. The choice of News Crawl years is ours.
# The pairs, the helper and the vocabulary sizes are the paper's.
# A crawl has an `encoding`, so that a bad byte drops its line and does not stop the run.
data:
  seed: 1
  pairs:
    bn-hi:
      vocabulary_size: 24000
      train:
      - path: https://data.statmt.org/wmt21/translation-task/cc-aligned/bn-hi.tsv.xz
        encoding: utf-8
      - https://data.statmt.org/wikititles/v3/wikititles-v3.bn-hi.tsv
      dev:
        files:
          bn: {path: "https://tinyurl.com/flores200dataset", member: flores200_dataset/dev/ben_Beng.dev}
          hi: {path: "https://tinyurl.com/flores200dataset", member: flores200_dataset/dev/hin_Deva.dev}
      test:
      - path: https://data.statmt.org/wmt21/translation-task/test.tgz
        md5: 32e7ab995bc318414375d60f0269af92
        member: test/florestest2021.bn-hi.xml
        direction: bn-hi
      - path: https://data.statmt.org/wmt21/translation-task/test.tgz
        md5: 32e7ab995bc318414375d60f0269af92
        member: test/florestest2021.hi-bn.xml
        direction: hi-bn
    en-ha:
      vocabulary_size: 8000
      train:
      - path: https://data.statmt.org/wmt21/translation-task/paracrawl8/paracrawl-release8.en-ha.bifixed.dedup.laser.filter-0.9.xz
        encoding: utf-8
        columns: {en: 2, ha: 3}
      - path: https://data.statmt.org/wmt21/translation-task/ha-en/khamenei.v1.ha-en.tsv
        columns: {ha: 3, en: 4}
      - path: https://data.statmt.org/wmt21/translation-task/ha-en/opus.ha-en.tsv
        columns: {ha: 2, en: 1}
      - https://data.statmt.org/wikititles/v3/wikititles-v3.ha-en.tsv
      dev:
      - path: https://data.statmt.org/wmt21/translation-task/dev.tgz
        md5: 165da59ac8dfb5b7cafd7e90b1cac672
        member: dev/xml/newsdev2021.en-ha.xml
      - path: https://data.statmt.org/wmt21/translation-task/dev.tgz
        md5: 165da59ac8dfb5b7cafd7e90b1cac672
        member: dev/xml/newsdev2021.ha-en.xml
      test:
      - path: https://data.statmt.org/wmt21/translation-task/test.tgz
        md5: 32e7ab995bc318414375d60f0269af92
        member: test/newstest2021.en-ha.xml
        direction: en-ha
      - path: https://data.statmt.org/wmt21/translation-task/test.tgz
        md5: 32e7ab995bc318414375d60f0269af92
        member: test/newstest2021.ha-en.xml
        direction: ha-en
    xh-zu:
      vocabulary_size: 4000
      train:
      - path: https://data.statmt.org/wmt21/translation-task/cc-aligned/xh-zu.tsv.xz
        encoding: utf-8
      - https://data.statmt.org/wikititles/v3/wikititles-v3.xh-zu.tsv
      dev:
        files:
          xh: {path: "https://tinyurl.com/flores200dataset", member: flores200_dataset/dev/xho_Latn.dev}
          zu: {path: "https://tinyurl.com/flores200dataset", member: flores200_dataset/dev/zul_Latn.dev}
      test:
      - path: https://data.statmt.org/wmt21/translation-task/test.tgz
        md5: 32e7ab995bc318414375d60f0269af92
        member: test/florestest2021.xh-zu.xml
        direction: xh-zu
      - path: https://data.statmt.org/wmt21/translation-task/test.tgz
        md5: 32e7ab995bc318414375d60f0269af92
        member: test/florestest2021.zu-xh.xml
        direction: zu-xh
    en-de:
      helper: true
      train:
      - path: https://www.statmt.org/europarl/v10/training/europarl-v10.de-en.tsv.gz
        columns: {de: 1, en: 2}
      - path: https://s3.amazonaws.com/web-language-models/paracrawl/release7.1/en-de.txt.gz
        encoding: utf-8
      - path: https://www.statmt.org/wmt13/training-parallel-commoncrawl.tgz
        encoding: utf-8
        member: commoncrawl.de-en.{lang}
      - https://data.statmt.org/news-commentary/v16/training/news-commentary-v16.de-en.tsv.gz
      - https://data.statmt.org/wikititles/v3/wikititles-v3.de-en.tsv
      - path: https://tilde-model.s3-eu-west-1.amazonaws.com/rapid2019.de-en.tmx.zip
        member: "*.tmx"
      - path: https://dl.fbaipublicfiles.com/laser/WikiMatrix/v1/WikiMatrix.de-en.tsv.gz
        encoding: utf-8
        columns: {de: 2, en: 3}
      dev:
        files:
          en: {path: "https://tinyurl.com/flores200dataset", member: flores200_dataset/dev/eng_Latn.dev}
          de: {path: "https://tinyurl.com/flores200dataset", member: flores200_dataset/dev/deu_Latn.dev}
      test:
      - path: https://data.statmt.org/wmt21/translation-task/test.tgz
        md5: 32e7ab995bc318414375d60f0269af92
        member: test/newstest2021.en-de.xml
        direction: en-de
      - path: https://data.statmt.org/wmt21/translation-task/test.tgz
        md5: 32e7ab995bc318414375d60f0269af92
        member: test/newstest2021.de-en.xml
        direction: de-en
  monolingual:
    bn:
    - path: https://data.statmt.org/news-crawl/bn/news.2018.bn.shuffled.deduped.gz
      encoding: utf-8
    - path: https://data.statmt.org/news-crawl/bn/news.2019.bn.shuffled.deduped.gz
      encoding: utf-8
    - path: https://data.statmt.org/news-crawl/bn/news.2020.bn.shuffled.deduped.gz
      encoding: utf-8
    de:
    - path: https://data.statmt.org/news-crawl/de/news.2020.de.shuffled.deduped.gz
      encoding: utf-8
    en:
    - path: https://data.statmt.org/news-crawl/en/news.2020.en.shuffled.deduped.gz
      encoding: utf-8
    ha:
    - path: https://data.statmt.org/news-crawl/ha/news.2020.ha.shuffled.deduped.gz
      encoding: utf-8
    hi:
    - path: https://data.statmt.org/news-crawl/hi/news.2018.hi.shuffled.deduped.gz
      encoding: utf-8
    - path: https://data.statmt.org/news-crawl/hi/news.2019.hi.shuffled.deduped.gz
      encoding: utf-8
    - path: https://data.statmt.org/news-crawl/hi/news.2020.hi.shuffled.deduped.gz
      encoding: utf-8
    # News Crawl has neither. CC-100 stands in for the task's own extract of Common Crawl, which
    # is under https://data.statmt.org/wmt21/translation-task/cc-mono/.
    xh:
    - path: https://data.statmt.org/cc-100/xh.txt.xz
      encoding: utf-8
    zu:
    - path: https://data.statmt.org/cc-100/zu.txt.xz
      encoding: utf-8

# Crawls and lists of titles are dirty, so a filter may drop most of one before the run stops.
filters:
  max_dropped: 0.9

# The identifiers are the paper's. Polyglot is an extra; cld2 is the same engine without it.
language_id:
  default: fasttext
  languages: {ha: polyglot, xh: polyglot, zu: polyglot}
  fasttext_model: lid.176
  accept: {}                # near neighbours to let through, such as {zu: [xh]}

vocabulary:
  pair_size: 8000           # for a pair with no vocabulary_size of its own
  multilingual_size: 64000  # paper
  lines_per_language: 200000  # a million lines in all take 3 GB of memory

# For baselines, students and combiners: teachback, or fairseq after `teachback fairseq install`.
engine: teachback

# For every model. Each section below may override any of these under its own `training`.
training:
  batch_tokens: 32768
  learning_rate: 0.0007
  warmup_updates: 4000
  decay: inverse_sqrt
  dropout: 0.1
  label_smoothing: 0.1
  validate_every: 1000
  patience: 10
  average_checkpoints: 5
  seed: 1

# Transformer base (paper).
baseline:
  model: {encoder_layers: 6, decoder_layers: 6, width: 512, feed_forward: 2048, heads: 8, norm: post}
  training: {updates: 100000, dropout: 0.3}

# 12+6 layers, the four objectives and the temperature are the paper's.
multilingual:
  model: {encoder_layers: 12, decoder_layers: 6, width: 512, feed_forward: 2048, heads: 8, norm: pre}
  objectives: [mt, mt-mlm, mt-dae, mt-mlm-dae]
  temperature: 5
  task_weights:             # relative; [start, end] moves linearly over training
    mt: [0.5, 0.8]
    mlm: [0.25, 0.05]
    dae: [0.4, 0.15]
  mlm: {mask_rate: [0.1, 0.2]}
  dae: {infill_rate: [0.2, 0.4]}
  training: {updates: 300000, batch_tokens: 65536, validate_every: 2500}

back_translation:
  max_lines: 10000000
  shards: 8
  precision: auto           # float16 on a GPU

teacher_bt1:
  init: scratch
  bt_share: 0.5
  training: {updates: 300000, batch_tokens: 65536, validate_every: 2500}

distillation:
  max_lines: null           # all of the bitext (paper)
  shards: 2
  precision: auto

student:
  init: scratch
  kd_ratios: [1, 2, 4]      # one student for each; dev picks
  training: {updates: 150000}

combination:
  model: {encoder_layers: 6, decoder_layers: 6}  # paper
  init: scratch
  with_source: [ha-en]      # the one direction where the paper tried <SRC> x
  dev_upsampling: 1
  training: {updates: 100000}

selection:
  teacher: mt-dae           # paper; null picks on dev
  final: combination        # paper; null picks on dev

decoding:
  beam_size: 5              # paper

# Runs, scores and models go to mlflow.db in this folder, or to MLFLOW_TRACKING_URI.
tracking:
  project: wmt21          # names its experiments and models in MLflow

# For `teachback compile` and `teachback submit`. Changing these reruns nothing.
cluster:
  image: teachback:local  # build it with `make image`, and push it where the cluster can pull it
  host: null              # KFP's address
  pods:
    default: {cpu: 4, memory: 8Gi, scratch: 200Gi}  # learning a vocabulary takes 4.3 GB
    training: {cpu: 16, memory: 64Gi, gpus: 4, shared_memory: 8Gi, retries: 20}
    decoding: {memory: 16Gi, gpus: 1, retries: 10}

# How this machine does the work. Changing these reruns nothing.
runtime:
  device: auto
  decode_batch_tokens: 8192
