# A temporal network that spells its keywords by their letters.
front_end: {sample_rate_hz: 16000, window_ms: 30, hop_ms: 20, bands: 32, high_pass: true}
network:
  family: temporal
  stem: {channels: 48, kernel: 3, stride: 2}
  blocks: [{channels: 48}, {channels: 48}, {channels: 48}, {channels: 48}]
ctc: true
classes: 10
