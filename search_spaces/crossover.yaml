# Commands on a Cortex-M7, with a decision every 30 ms.
# docs/examples.md has its command, and candidates/crossover.yaml is the system to beat.

front_end:
  sample_rate_hz: [8000, 16000]
  window_ms: [30, 32]
  hop_ms: 30
  bands: [20, 32, 40]
  high_pass: [false, true]

network:
  - family: temporal
    stem: {channels: [32, 48, 64], kernel: [3, 5], stride: 1}
    blocks:
      depth: [3, 4, 5]
      channels: [32, 48, 64]
      kernel: [5, 7, 9]
      stride: 1
      dilation: [1, 2]
      residual: [true, false]

  - family: [lstm, gru]
    convolutions: {depth: [1, 2], channels: [32, 48], kernel: [3, 5], stride: 1}
    blocks: {depth: 1, channels: [32, 48, 64]}

sparsity: {share: [0, 0.55]}
