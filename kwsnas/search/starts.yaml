# Designs that do well on spoken commands and wake words. A search begins with the nearest that its
# space and limits allow, in this order. The first are those that others inherit from.
# A key that is left out has a Candidate's default.

- front_end: &wide {sample_rate_hz: 16000, window_ms: 30, hop_ms: 20, bands: 32, high_pass: true}
  network: &plain
    family: temporal
    stem: {channels: 48}
    blocks: [&48 {channels: 48, kernel: 5, residual: false}, *48, *48, *48]

- front_end: &narrow {sample_rate_hz: 8000, window_ms: 32, hop_ms: 20, bands: 24, high_pass: true}
  network: *plain

- front_end: &slow {sample_rate_hz: 8000, window_ms: 32, hop_ms: 32, bands: 20, high_pass: true}
  network:
    family: temporal
    stem: {channels: 32}
    blocks: [&32 {channels: 32, kernel: 5, residual: false}, *32, *32]

- front_end: {sample_rate_hz: 8000, window_ms: 32, hop_ms: 32, bands: 24, high_pass: true}
  network:
    family: temporal
    stem: {channels: 48, stride: 1}
    blocks: [&long {channels: 48, kernel: 7, residual: false}, *long, *long, *long]

- front_end: *slow
  network:
    family: temporal
    stem: {channels: 24, stride: 1}
    blocks: [&24 {channels: 24, kernel: 7, residual: false}, *24, *24]

- front_end: *slow
  network:
    family: temporal
    stem: {channels: 24}
    blocks: [*24, {channels: 24, kernel: 5, stride: 2, residual: false}]

- front_end: {sample_rate_hz: 16000, window_ms: 32, hop_ms: 25, bands: 24, high_pass: true}
  network: *plain

- front_end: *wide
  network:
    family: temporal
    stem: {channels: 64, stride: 1}
    blocks: [&64 {channels: 64, kernel: 7, residual: false}, *64, *64, *64, *64]

- front_end: *narrow
  network:
    family: temporal
    stem: {channels: 32}
    blocks: [*32, *32, *32, *32]
  quantization: {weights: int4}
  energy_gate: true

- front_end:
    {sample_rate_hz: 16000, window_ms: 30, hop_ms: 20, bands: 32, high_pass: true,
     level_tracking: true}
  network:
    family: temporal
    stem: {channels: 48}
    blocks: [{channels: 48}, {channels: 48, stride: 2}, {channels: 48}, {channels: 48}]
  smoothing_steps: 2
