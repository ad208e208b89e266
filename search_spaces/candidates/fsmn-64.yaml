# Three memory blocks, of which the first looks one step ahead.
front_end: {sample_rate_hz: 16000, window_ms: 30, hop_ms: 20, bands: 32, high_pass: true}
network:
  family: fsmn
  convolutions: [{channels: 64, kernel: 3, stride: 2}]
  blocks:
    - {channels: 64, projection: 32, taps: 7, look_ahead: 1}
    - {channels: 64, projection: 32, taps: 7}
    - {channels: 64, projection: 32, taps: 7}
classes: 10
