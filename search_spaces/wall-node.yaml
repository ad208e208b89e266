# Three words on an STM32L072, within 5 mW and 200 ms.
# docs/examples.md has its command, and candidates/wall-node.yaml is the system to beat.

front_end:
  sample_rate_hz: [8000, 16000]
  window_ms: [25, 32]
  hop_ms: [16, 20, 25]
  bands: [16, 20, 32]
  high_pass: [false, true]

network:
  - family: temporal
    stem: {channels: [24, 32, 48, 64], kernel: [3, 5], stride: 2}
    blocks:
      depth: [3, 4, 5]
      channels: [24, 32, 48, 64]
      kernel: [5, 7, 9]
      stride: [1, 2]
      dilation: [1, 2]
      residual: [true, false]

  - family: ds_cnn
    stem: {channels: [16, 32], time_kernel: [3, 10], band_kernel: 4, time_stride: 2, band_stride: [2, 3]}
    blocks: {depth: [2, 4], channels: [16, 32], time_stride: [1, 2], band_stride: [1, 2]}

sparsity: {share: [0, 0.55], pattern: [output_blocks, singles]}
energy_gate: [false, true]
