# A convolution, then one GRU of 48 units.
front_end: {sample_rate_hz: 16000, window_ms: 30, hop_ms: 20, bands: 32, high_pass: true}
network:
  family: gru
  convolutions: [{channels: 48, kernel: 3, stride: 2}]
  blocks: [{channels: 48}]
classes: 10
