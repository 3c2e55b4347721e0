# The demo profile: every stage of the recipe, in minutes on a CPU. Its text is phrases generated
# from Unicode CLDR, so its scores show that the stages work and say nothing of quality.
# After an edit, `teachback plan` lists what would rerun.
version: 1

data:
  seed: 1
  pairs:
    bn-hi:
      train: {cldr: train, lines: 300}
      dev: {cldr: dev, lines: 300}
      test: {cldr: test, lines: 200}
    en-ha:
      train: {cldr: train, lines: 300}
      dev: {cldr: dev, lines: 300}
      test: {cldr: test, lines: 200}
    xh-zu:
      train: {cldr: train, lines: 300}
      dev: {cldr: dev, lines: 300}
      test: {cldr: test, lines: 200}
    en-de:
      train: {cldr: train, lines: 600}
      dev: {cldr: dev, lines: 300}
      test: {cldr: test, lines: 200}
      helper: true
  monolingual:
    bn: {cldr: monolingual, lines: 1000}
    de: {cldr: monolingual, lines: 1000}
    en: {cldr: monolingual, lines: 1000}
    ha: {cldr: monolingual, lines: 1000}
    hi: {cldr: monolingual, lines: 1000}
    xh: {cldr: monolingual, lines: 1000}
    zu: {cldr: monolingual, lines: 1000}

# Drops monolingual lines that are in another language.
language_id:
  default: fasttext       # auto, fasttext, cld2, polyglot or none
  languages: {}           # exceptions, such as {ha: cld2}
  fasttext_model: bitext  # bitext (trained here), lid.176, a path or a URL
  accept: {}              # near neighbours to let through, such as {zu: [xh]}

vocabulary:
  algorithm: bpe
  pair_size: 800
  multilingual_size: 2000

# For every model. Each section below may override any of these under its own `training`.
training:
  batch_tokens: 512
  optimizer: muon         # or adam, which needs about twice the updates
  learning_rate: 0.012
  warmup_updates: 50
  weight_decay: 0.1
  dropout: 0
  learn_placeholders: true  # one pair in 20 teaches it to copy addresses and tags
  validate_every: 100
  patience: 3             # validations without a better dev loss; null never stops early
  seed: 1

baseline:
  model: {encoder_layers: 1, decoder_layers: 1, width: 64, feed_forward: 128, heads: 4}
  training: {updates: 400, dropout: 0.2, weight_decay: 0.3}

multilingual:
  model: {encoder_layers: 1, decoder_layers: 1, width: 64, feed_forward: 128, heads: 4}
  objectives: [mt, mt-mlm, mt-dae, mt-mlm-dae]
  temperature: 5
  task_weights:           # relative; [start, end] moves linearly over training
    mt: [0.5, 0.8]
    mlm: [0.25, 0.05]
    dae: [0.4, 0.15]
  training: {updates: 500, validate_every: 125}

back_translation:
  max_lines: null         # a seeded sample of the monolingual text; null takes it all

teacher_bt1:
  init: teacher           # or scratch
  bt_share: null          # of a direction's examples; null goes by size
  training: {updates: 600, learning_rate: 0.006, validate_every: 150}

student:
  init: baseline          # or scratch
  kd_ratios: [1, 3]       # one student for each; dev picks
  training: {updates: 100, warmup_updates: 10, validate_every: 50}

combination:
  init: teacher           # or scratch
  # The directions whose combiner also reads <SRC> x, or true, or false. Here both forms run.
  with_source: [hi-bn, ha-en, xh-zu, zu-xh]
  training:
    updates: 100
    batch_tokens: 1024
    learning_rate: 0.003
    warmup_updates: 10
    validate_every: 50
    dropout: 0.05

selection:
  teacher: null           # pin an objective; null picks on dev
  final: null             # pin baseline, student, teacher or combination

decoding:
  beam_size: 5

# Runs, scores and models go to mlflow.db in this folder, or to MLFLOW_TRACKING_URI.
tracking:
  project: demo           # names its experiments and models in MLflow

# For `teachback compile` and `teachback submit`. Changing these reruns nothing.
cluster:
  image: teachback:local  # build it with `make image`, and push it where the cluster can pull it
  host: null              # KFP's address
  pods:
    default: {cpu: 1, memory: 2Gi}

# How this machine does the work. Changing these reruns nothing.
runtime:
  device: auto            # auto, cpu or cuda
  parallel_stages: 4      # the most that `teachback run` runs at once
  threads: 1              # for each stage; null shares out every core
