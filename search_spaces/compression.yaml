# Every kind of compression, by layer, on one network.
# Put your own front end and network here. Trials then start from each other's float weights.
# docs/compression.md explains the keys.

front_end: {sample_rate_hz: 16000, window_ms: 30, hop_ms: 20, bands: 32}

network:
  family: temporal
  stem: {channels: 48}
  blocks: [{channels: 48}, {channels: 48, stride: 2}, {channels: 48}, {channels: 48, stride: 2}]

sparsity:
  share: [0, 0.55]

layers:  # each layer that a key names chooses for itself
  stem: &convolution
    weights: [int8, int4, int16]
    activations: [int8, int16]
    granularity: [per_channel, per_tensor, group_32, group_64]
    share: [null, 0, 0.4, 0.55, 0.7]  # null takes a part of the share above
    pattern: [output_blocks, input_blocks, singles]
    channels: [0, 0.25, 0.5]
  mix: *convolution
  depthwise:
    weights: [int8, int4, int16]
    activations: [int8, int16]
    granularity: [per_channel, per_tensor]
  classifier:
    weights: [int8, int4, int16]
    granularity: [per_channel, per_tensor, group_32]
