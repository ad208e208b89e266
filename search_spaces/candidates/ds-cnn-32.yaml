# A small DS-CNN, streamed.
front_end: {sample_rate_hz: 16000, window_ms: 30, hop_ms: 20, bands: 32, high_pass: true}
network:
  family: ds_cnn
  stem: {channels: 32, time_kernel: 5, band_kernel: 5, time_stride: 2, band_stride: 3}
  blocks:
    - {channels: 32, time_kernel: 5, time_stride: 2, band_stride: 2}
    - {channels: 32, time_kernel: 5, band_stride: 2}
    - {channels: 48, time_kernel: 5}
classes: 10
