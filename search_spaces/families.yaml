# The families that the default space leaves out, with either head.
# docs/families.md explains the keys.

front_end:
  sample_rate_hz: [8000, 16000]
  window_ms: [30, 32]
  hop_ms: [20, 25]
  bands: [20, 32]
  high_pass: true

network:
  - family: [lstm, gru]
    convolutions: {depth: [0, 1, 2], channels: [32, 48], kernel: [3, 5], stride: [1, 2]}
    blocks: {depth: [1, 2], channels: [24, 32, 48, 64]}

  - family: fsmn
    convolutions: {depth: 1, channels: [32, 48, 64], kernel: [3, 5], stride: 2}
    blocks:
      depth: [2, 3, 4]
      channels: [32, 48, 64]
      projection: [16, 24, 32]
      taps: [5, 7, 9]
      look_ahead: [0, 1]

  - family: conformer
    convolutions: {depth: [1, 2], channels: [24, 32, 48], kernel: [3, 5], stride: 2}
    blocks: {depth: [1, 2], feed_forward: [32, 64], heads: [2, 4], context: [8, 12], kernel: [5, 7]}

  - family: bc_resnet
    stem: {channels: [8, 16], time_kernel: 5, band_kernel: 5, time_stride: 2, band_stride: [2, 3]}
    blocks:
      depth: [3, 4, 5]
      channels: [12, 16, 24, 32]
      kernel: [3, 5]
      dilation: [1, 2, 4]
      band_stride: [1, 2]
    head_channels: [32, 48]

ctc: [false, true]
quantization: {weights: [int8, int4]}
sparsity: {share: [0, 0.55]}
energy_gate: [false, true]
