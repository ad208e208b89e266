# earbud.yaml at a third of its width, which two cores can train.
front_end: {sample_rate_hz: 16000, window_ms: 25, hop_ms: 10, bands: 80}
network:
  family: conformer
  convolutions: [{channels: 64, kernel: 7, stride: 2}, {channels: 64, kernel: 7, stride: 2}]
  blocks:
    - {feed_forward: 341, heads: 4, context: 25, kernel: 15}
    - {feed_forward: 341, heads: 4, context: 25, kernel: 15}
ctc: {alphabet: "abcdefghijklmnopqrstuvwxyz'"}
quantization: {weights: int4, granularity: group_128}
distillation: {weight: 0.3, temperature: 4}
classes: 3
