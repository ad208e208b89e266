# A wake word on a Cortex-A55, within 100 ms.
# docs/examples.md has its command, and candidates/phone.yaml is the system to beat.

front_end:
  sample_rate_hz: 16000
  window_ms: [25, 32]
  hop_ms: [16, 20]
  bands: [32, 40]
  high_pass: [false, true]

network:
  - family: temporal
    stem: {channels: [32, 48, 64, 96], kernel: [3, 5], stride: 2}
    blocks:
      depth: [3, 4, 5]
      channels: [32, 48, 64, 96]
      kernel: [5, 7, 9]
      stride: 1
      dilation: [1, 2]
      residual: [true, false]

  - family: fsmn
    convolutions: {depth: 1, channels: [48, 64, 96], kernel: [3, 5], stride: 2}
    blocks:
      depth: [2, 3, 4]
      channels: [48, 64, 96]
      projection: [24, 32, 48]
      taps: [5, 7, 9]
      look_ahead: [0, 1]

ctc: [false, true]
layers: {stem: {weights: [int8, int16]}}
