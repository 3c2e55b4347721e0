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
  pair_size: 7000
  multilingual_size: 7000
  multilingual_text: both  # or bitext, or monolingual

# For baselines, students and combiners: teachback, or fairseq after `teachback fairseq install`.
engine: teachback

# For every model. Each section below may override any of these under its own `training`.
training:
  batch_tokens: 2048
  optimizer: muon         # or adam, with a third of these learning rates
  learning_rate: 0.012
  warmup_updates: 100
  weight_decay: 0.05
  dropout: 0.05
  concatenation: 0        # the chance that a sentence is joined to another
  loanwords: 0            # the chance that both sides get a word to copy
  learn_placeholders: true  # one pair in 20 teaches it to copy addresses and tags
  learn_terms: true       # one pair in 16 teaches it to use a glossary
  validate_every: 250
  patience: null          # validations without a better dev loss; null never stops early
  seed: 1                 # or a list, for a run with each

baseline:
  model:
    encoder_layers: 2
    decoder_layers: 2
    width: 128
    feed_forward: 352
    heads: 4
    positions: rotary     # or sinusoidal
    activation: swiglu    # or relu
  training: {updates: 2000}

# The baseline, trained for as long as the whole chain to `final`. It nearly doubles the time.
control:
  enabled: false
  model: {}               # over baseline.model
  training: {dropout: 0.1}

multilingual:
  init: scratch           # or a name under `pretrained`
  model:
    encoder_layers: 2
    decoder_layers: 2
    width: 128
    feed_forward: 352
    heads: 4
    positions: rotary     # or sinusoidal
    activation: swiglu    # or relu
  objectives: [mt, mt-dae]  # any of mt, mt-mlm, mt-dae and mt-mlm-dae
  temperature: 5
  task_weights:           # relative; [start, end] moves linearly over training
    mt: 1
    mlm: [0.2, 0.02]
    dae: [0.3, 0.05]
  training: {updates: 1500, dropout: 0}

back_translation:
  enabled: true
  max_lines: 50000        # a seeded sample of the monolingual text; null takes it all
  rounds: 2               # each but the last trains a teacher; the last is for the students
  beam_size: 1
  precision: int8

teacher_bt1:
  init: teacher           # or scratch
  bt_share: 0.35          # of a direction's examples; null goes by size
  task_weights: {dae: 0.1}
  training: {updates: 5500, learning_rate: 0.01}

distillation:
  enabled: true
  teacher: null           # the recipe's own; `rescoring` teaches a second, faster student
  text: bitext            # or monolingual, or both
  max_lines: 8000         # for KD and for the combiner

student:
  init: teacher           # or baseline, or scratch
  model: {}               # over baseline.model
  vocabulary: teacher     # or pair
  kd_ratios: [0, 1]       # one student for each; dev picks
  bt_share: 0.35
  training: {updates: 400, learning_rate: 0.006, warmup_updates: 30, validate_every: 100}

# Two ways to join a student and its teacher. The second is the paper's, and trains a third model.
rescoring:
  enabled: true

combination:
  enabled: false
  init: teacher           # or scratch
  with_source: true       # true, false, or the directions whose combiner also reads <SRC> x
  dev_upsampling: 3
  training: {updates: 1200, learning_rate: 0.003, warmup_updates: 30, validate_every: 100}

selection:
  metric: bleu_chrf       # their mean: bleu alone is unsteady, and chrf rewards padding
  teacher: null           # pin an objective; null picks on dev
  final: null             # pin baseline, student, teacher, rescoring, distilled or combination
  combination_margin: 0.3  # what rescoring or a combiner must win by, since both are slow

decoding:
  beam_size: 5
  distilled_beam_size: 2  # for the student that learns from the rescoring
  length_penalty: 1.5     # small models write too little
  precision: int8         # two thirds of the time of float32, which may score 0.2 more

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
  parallel_stages: 2      # the most that `teachback run` runs at once; on a CPU, up to one a core
  threads: null           # for each stage; null shares out every core
