# A wake word on a Cortex-M55, within 200 ms and one false accept a day.
# docs/examples.md has its command, and candidates/earbud.yaml is the system to beat.

front_end:
  sample_rate_hz: 16000
  window_ms: [25, 32]
  hop_ms: [16, 20]
  bands: [24, 32, 40]
  high_pass: [false, true]

network:
  - family: temporal
    stem: {channels: [32, 48, 64, 96], kernel: [3, 5], stride: 2}
    blocks:
      depth: [3, 4, 5]
      channels: [32, 48, 64, 96]
      kernel: [5, 7, 9]
      stride: [1, 2]
      dilation: [1, 2]
      residual: [true, false]

  - family: conformer
    convolutions: {depth: [1, 2], channels: [32, 48, 64], kernel: [3, 7], stride: 2}
    blocks: {depth: [1, 2], feed_forward: [64, 128], heads: [2, 4], context: [12, 24]}

ctc: [false, true]
quantization: {weights: [int8, int4], granularity: [per_channel, group_64, group_128, group_256]}
