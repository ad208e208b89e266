# The default space: convolutional networks, their front ends and their compression.
# A list is a choice; anything else is fixed. docs/spaces.md and docs/compression.md explain every key.

front_end:
  sample_rate_hz: [8000, 16000]
  window_ms: [25, 30, 32]
  hop_ms: [16, 20, 25, 32]
  bands: [16, 20, 24, 32, 40]
  mfcc: [null, 12, 16]  # null keeps the log-mel bands
  high_pass: [false, true]
  level_tracking: [false, true]

network:
  - family: temporal
    stem:
      channels: [16, 24, 32, 48, 64]
      kernel: [3, 5]
      stride: [1, 2]
    blocks:  # each block chooses for itself
      depth: [2, 3, 4, 5]
      channels: [16, 24, 32, 48, 64]
      kernel: [5, 7, 9]
      stride: [1, 2]
      dilation: [1, 2]
      residual: [true, false]

  - family: ds_cnn
    window_every_ms: [null, 200]  # null streams
    stem:
      channels: [16, 24, 32]
      time_kernel: [5, 10]
      band_kernel: [4, 5]
      time_stride: 2
      band_stride: [2, 3]
    blocks:
      depth: [2, 3, 4]
      channels: [16, 24, 32, 48]
      time_kernel: [3, 5]
      time_stride: [1, 2]
      band_stride: [1, 2]

quantization:
  granularity: [per_channel, per_tensor]

sparsity:
  share: [0, 0.55, 0.75]
  pattern: [output_blocks, singles]
  channels: [0, 0.25]

layers:  # each layer that a key names chooses for itself
  stem: {weights: [int8, int4]}
  depthwise: {weights: [int8, int4]}
  mix: {weights: [int8, int4]}
  classifier: {weights: [int8, int4]}

smoothing_steps: [1, 2]
energy_gate: [false, true]
