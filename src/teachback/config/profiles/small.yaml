# The small profile: tens of thousands of sentence pairs, in hours on a CPU or minutes on a GPU.
# After an edit, `teachback plan` lists what would rerun.
version: 1

# A source is a path, glob or URL; {lang} stands for the language. Give a list for several, and
# check each with `teachback preview`. Without dev or test, a pair gets them from its train.
# A pair may also say `helper: true`, or `directions: [en-ha]`.
data:
  seed: 1
  pairs:
    en-ha:
      train: corpus/parallel/en-ha/train.{lang}
      dev: corpus/parallel/en-ha/dev.{lang}
      test: corpus/parallel/en-ha/test.{lang}
  monolingual:
    en: corpus/mono/en.txt
    ha: corpus/mono/ha.txt

filters:
  max_characters: 1500
  max_length_ratio: 3
  max_dropped: 0.5        # the run stops if one filter drops this share of a source

# Drops monolingual lines that are in another language.
language_id:
  default: auto           # by its recall on your bitext; or fasttext, cld2, polyglot or none
  languages: {}           # exceptions, such as {ha: cld2}
  fasttext_model: bitext  # bitext (trained here), lid.176, a path or a URL
  accept: {}              # near neighbours to let through, such as {zu: [xh]}

vocabulary:
  pair_size: 4000
  multilingual_size: 8000

# For baselines, students and combiners: teachback, or fairseq after `teachback fairseq install`.
engine: teachback

# For every model. Each section below may override any of these under its own `training`.
training:
  batch_tokens: 1024
  learning_rate: 0.003
  warmup_updates: 200
  dropout: 0.1
  validate_every: 500
  patience: 5             # validations without a better dev loss; null never stops early
  seed: 1

baseline:
  model: {encoder_layers: 2, decoder_layers: 2, width: 128, feed_forward: 512, heads: 4}
  training: {updates: 6000}

multilingual:
  model: {encoder_layers: 3, decoder_layers: 2, width: 128, feed_forward: 512, heads: 4}
  objectives: [mt, mt-mlm, mt-dae, mt-mlm-dae]
  temperature: 5
  task_weights:           # relative; [start, end] moves linearly over training
    mt: [0.5, 0.8]
    mlm: [0.25, 0.05]
    dae: [0.4, 0.15]
  training: {updates: 12000}

back_translation:
  max_lines: 100000       # a seeded sample of the monolingual text; null takes it all

teacher_bt1:
  init: teacher           # or scratch
  bt_share: null          # of a direction's examples; null goes by size
  training: {updates: 8000, learning_rate: 0.002}

distillation:
  max_lines: null         # of the bitext, for KD and for the combiner

student:
  init: baseline          # or scratch
  kd_ratios: [1, 2]       # one student for each; dev picks
  training: {updates: 3000, learning_rate: 0.002}

combination:
  init: teacher-bt1       # or scratch
  with_source: true       # true, false, or the directions whose combiner also reads <SRC> x
  dev_upsampling: 3
  training: {updates: 1500, batch_tokens: 2048, learning_rate: 0.001, validate_every: 250}

selection:
  teacher: null           # pin an objective; null picks on dev
  final: null             # pin baseline, student, teacher-bt1 or combination

decoding:
  beam_size: 5

# Runs, scores and models go to mlflow.db in this folder, or to MLFLOW_TRACKING_URI.
tracking:
  project: small          # names its experiments and models in MLflow

# For `teachback compile` and `teachback submit`. Changing these reruns nothing.
cluster:
  image: teachback:local  # build it with `make image`, and push it where the cluster can pull it
  host: null              # KFP's address
  pods:
    default: {cpu: 2, memory: 4Gi}
    training: {cpu: 4, gpus: 0}
    decoding: {cpu: 4, gpus: 0}

# How this machine does the work. Changing these reruns nothing.
runtime:
  device: auto            # auto, cpu or cuda
  parallel_stages: 1      # the most that `teachback run` runs at once; on a CPU, try one a core
  threads: null           # for each stage; null shares out every core
