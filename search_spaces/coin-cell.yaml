# Three words for a year on a CR2032, behind a sound detector.
# docs/examples.md has its command, and candidates/coin-cell.yaml is the system to beat.

front_end:
  sample_rate_hz: 8000
  window_ms: [25, 32]
  hop_ms: [20, 25, 32]
  bands: [12, 16, 20]
  high_pass: [false, true]

network:
  - family: temporal
    stem: {channels: [12, 16, 24, 32], kernel: [3, 5], stride: 2}
    blocks:
      depth: [2, 3, 4]
      channels: [12, 16, 24, 32]
      kernel: [5, 7, 9]
      stride: [1, 2]
      dilation: [1, 2]
      residual: [true, false]

  - family: ds_cnn
    stem: {channels: [8, 16], time_kernel: [3, 10], band_kernel: 4, time_stride: 2, band_stride: [2, 3]}
    blocks: {depth: [2, 4], channels: [8, 16], time_stride: [1, 2], band_stride: [1, 2]}

quantization: {weights: [int8, int4]}
