# A hand-made system for an STM32L072: the reference DS-CNN at 42,000 weights, with zeros skipped.
front_end: {sample_rate_hz: 16000, window_ms: 25, hop_ms: 10, bands: 40, mfcc: 13}
network:
  family: ds_cnn
  window_every_ms: 100
  stem: {channels: 92, time_kernel: 10, band_kernel: 4, time_stride: 2, band_stride: 2}
  blocks: [{channels: 92}, {channels: 92}, {channels: 92}, {channels: 92}]
sparsity: {share: 0.55, pattern: singles}
classes: 5
