# A hand-made system for a Cortex-A55: four FSMN blocks of 750,000 weights in all, with a CTC head.
front_end: {sample_rate_hz: 16000, window_ms: 25, hop_ms: 10, bands: 80}
network:
  family: fsmn
  convolutions: [{channels: 384, kernel: 5, stride: 3}]
  blocks:
    - {channels: 384, projection: 192, taps: 9, look_ahead: 1}
    - {channels: 384, projection: 192, taps: 9}
    - {channels: 384, projection: 192, taps: 9}
    - {channels: 384, projection: 192, taps: 9}
ctc: true  # for syllables: {spellings: {小云小云: 小 云 小 云}}
layers:
  stem: {weights: int16, activations: int16}
  block1: {weights: int16}
classes: 3
