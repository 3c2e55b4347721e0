# The recipe that kind.sh runs: every step once, on generated text, too briefly to learn anything.
version: 1
data:
  pairs:
    en-ha:
      train: {cldr: train, lines: 300}
      dev: {cldr: dev, lines: 40}
      test: {cldr: test, lines: 20}
      directions: [en-ha]
  monolingual:
    ha: {cldr: monolingual, lines: 100}
language_id: {default: none}
vocabulary: {algorithm: bpe, pair_size: 500, multilingual_size: 500}
training: {updates: 20, batch_tokens: 256}
baseline:
  model: &tiny {encoder_layers: 1, decoder_layers: 1, width: 32, feed_forward: 64, heads: 2}
multilingual: {model: *tiny, objectives: [mt-dae]}
back_translation: {shards: 2}
student: {kd_ratios: [1]}
decoding: {beam_size: 2}
tracking: {project: kind}
cluster:
  host: http://127.0.0.1:8888
  max_parallel_tasks: 2
  pods:
    default: {cpu: 0.5}
