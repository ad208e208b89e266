# A hand-made system for a Cortex-M7: a convolution and an LSTM of 128, deciding every 30 ms.
front_end: {sample_rate_hz: 16000, window_ms: 30, hop_ms: 10, bands: 40, mfcc: 13, high_pass: true}
network:
  family: lstm
  convolutions: [{channels: 64, kernel: 5, stride: 3}]
  blocks: [{channels: 128}]
classes: 10
