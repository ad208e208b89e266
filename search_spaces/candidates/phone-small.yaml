# phone.yaml at a third of its width, which two cores can train.
front_end: {sample_rate_hz: 16000, window_ms: 25, hop_ms: 10, bands: 80}
network:
  family: fsmn
  convolutions: [{channels: 128, kernel: 5, stride: 3}]
  blocks:
    - {channels: 128, projection: 64, taps: 9, look_ahead: 1}
    - {channels: 128, projection: 64, taps: 9}
    - {channels: 128, projection: 64, taps: 9}
    - {channels: 128, projection: 64, taps: 9}
ctc: true
layers:
  stem: {weights: int16, activations: int16}
  block1: {weights: int16}
classes: 3
