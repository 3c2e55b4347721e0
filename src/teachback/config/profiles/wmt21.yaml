# The wmt21 profile: the system of Hendy et al. 2021, for GPUs. Values marked "paper" are theirs.
# The paper does not give the others, which are our choices and have not been tuned at this size.
# After an edit, `teachback plan` lists what would rerun.
version: 1

# The WMT21 constrained data as plain text, one segment a line; {lang} stands for the language.
# The pairs, the helper and the vocabulary sizes are the paper's.
data:
  seed: 1
  pairs:
    bn-hi:
      train: corpus/parallel/bn-hi/train.{lang}
      dev: corpus/parallel/bn-hi/dev.{lang}
      test: corpus/parallel/bn-hi/test.{lang}
      vocabulary_size: 24000
    en-ha:
      train: corpus/parallel/en-ha/train.{lang}
      dev: corpus/parallel/en-ha/dev.{lang}
      test: corpus/parallel/en-ha/test.{lang}
      vocabulary_size: 8000
    xh-zu:
      train: corpus/parallel/xh-zu/train.{lang}
      dev: corpus/parallel/xh-zu/dev.{lang}
      test: corpus/parallel/xh-zu/test.{lang}
      vocabulary_size: 4000
    en-de:
      train: corpus/parallel/en-de/train.{lang}
      dev: corpus/parallel/en-de/dev.{lang}
      test: corpus/parallel/en-de/test.{lang}
      helper: true
  monolingual:
    bn: corpus/mono/bn.txt
    de: corpus/mono/de.txt
    en: corpus/mono/en.txt
    ha: corpus/mono/ha.txt
    hi: corpus/mono/hi.txt
    xh: corpus/mono/xh.txt
    zu: corpus/mono/zu.txt

# The identifiers are the paper's. Polyglot is an extra; cld2 is the same engine without it.
language_id:
  default: fasttext
  languages: {ha: polyglot, xh: polyglot, zu: polyglot}
  fasttext_model: lid.176
  accept: {}                # near neighbours to let through, such as {zu: [xh]}

vocabulary:
  pair_size: 8000           # for a pair with no vocabulary_size of its own
  multilingual_size: 64000  # paper
  lines_per_language: 1000000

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

teacher_bt1:
  init: scratch
  bt_share: 0.5
  training: {updates: 300000, batch_tokens: 65536, validate_every: 2500}

distillation:
  max_lines: null           # all of the bitext (paper)
  shards: 2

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

# How this machine does the work. Changing these reruns nothing.
runtime:
  device: auto
  micro_batch_tokens: 8192  # lower it if the GPU runs out of memory
  decode_batch_tokens: 8192
