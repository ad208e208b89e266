# A hand-made system for an STM32U083 behind a sound detector: a DS-CNN of 1,500 weights.
front_end: {sample_rate_hz: 8000, window_ms: 30, hop_ms: 20, bands: 20, mfcc: 10}
network:
  family: ds_cnn
  window_every_ms: 100
  stem: {channels: 8, time_stride: 2, band_stride: 2}
  blocks: [{channels: 24}, {channels: 32}]
classes: 5
