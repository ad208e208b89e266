# A hand-made system for an STM32L051: 12.3 kB of weights, run on 8 frames at a time.
front_end: {sample_rate_hz: 16000, window_ms: 30, hop_ms: 10, bands: 20}
network:
  family: ds_cnn
  stem: {channels: 64, time_kernel: 10, band_kernel: 4, time_stride: 2, band_stride: 2}
  blocks: [{channels: 64, time_stride: 2}, {channels: 64, time_stride: 2}]
classes: 5
