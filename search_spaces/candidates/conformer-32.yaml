# One Conformer block, which attends to the last second.
front_end: {sample_rate_hz: 16000, window_ms: 30, hop_ms: 20, bands: 32, high_pass: true}
network:
  family: conformer
  convolutions: [{channels: 32, kernel: 3, stride: 2}, {channels: 32, kernel: 5, stride: 2}]
  blocks: [{feed_forward: 64, heads: 2, context: 12, kernel: 5}]
classes: 10
