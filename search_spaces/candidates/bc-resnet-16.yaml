# Five broadcast-residual blocks.
front_end: {sample_rate_hz: 16000, window_ms: 30, hop_ms: 20, bands: 32, high_pass: true}
network:
  family: bc_resnet
  stem: {channels: 16, time_kernel: 5, band_kernel: 5, time_stride: 2, band_stride: 3}
  blocks:
    - {channels: 16}
    - {channels: 16, band_stride: 2}
    - {channels: 24, dilation: 2}
    - {channels: 24, dilation: 2, band_stride: 2}
    - {channels: 32, dilation: 4}
  head_channels: 48
classes: 10
