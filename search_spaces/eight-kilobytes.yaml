# Three words in the 8 KiB of an STM32L051, within 5 mW.
# docs/examples.md has its command, and candidates/eight-kilobytes.yaml is the system to beat.

front_end:
  sample_rate_hz: [8000, 16000]
  window_ms: [25, 32]
  hop_ms: [16, 20, 25]
  bands: [16, 20, 24]
  high_pass: [false, true]

network:
  - family: temporal
    stem: {channels: [16, 24, 32, 48], kernel: [3, 5], stride: 2}
    blocks:
      depth: [2, 3, 4]
      channels: [16, 24, 32, 48]
      kernel: [5, 7, 9]
      stride: [1, 2]
      dilation: [1, 2]
      residual: [true, false]

  - family: ds_cnn
    stem: {channels: [16, 24], time_kernel: [3, 10], band_kernel: 4, time_stride: 2, band_stride: [2, 3]}
    blocks: {depth: [2, 4], channels: [16, 24], time_stride: [1, 2], band_stride: [1, 2]}

quantization: {weights: [int8, int4]}
energy_gate: [false, true]
