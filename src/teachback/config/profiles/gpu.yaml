# The gpu profile: the small profile with larger models and budgets, for one GPU. It is not tuned.
training: {batch_tokens: 4096, learning_rate: 0.006, warmup_updates: 300, dropout: 0.2}
training.validate_every: 500
baseline:
  model: {encoder_layers: 4, decoder_layers: 4, width: 256, feed_forward: 704}
  training: {updates: 6000, dropout: 0.3}
control.training.dropout: 0.3
multilingual:
  model: {encoder_layers: 6, decoder_layers: 4, width: 256, feed_forward: 704}
  objectives: [mt, mt-mlm, mt-dae, mt-mlm-dae]
  training: {updates: 10000, dropout: 0.2}
back_translation: {max_lines: 500000, beam_size: 5, precision: auto}
teacher_bt1: {bt_share: 0.5, training: {updates: 15000, learning_rate: 0.005}}
distillation.max_lines: null
student.kd_ratios: [0, 1, 3]
student.training: {updates: 3000, learning_rate: 0.003, warmup_updates: 100, validate_every: 250}
combination.training: {updates: 1500, learning_rate: 0.002, warmup_updates: 100}
decoding.precision: float32
cluster.pods: {default.memory: 8Gi, training.gpus: 1, decoding.gpus: 1}
runtime: {parallel_stages: 1, decode_batch_tokens: 8192}
