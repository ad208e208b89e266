# nRF52840, with its internal DC/DC converter on, with a PDM microphone on a coin cell.
# docs/profiles.md explains every key. When you change a figure, change its source too.
name: nrf52840
core: cortex-m4
sram: 256 KiB
flash: 1 MiB
sram_origin: 0x20000000
flash_origin: 0x00000000
sample_rates: [8 kHz, 16 kHz]

clocks:
  - {frequency: 64 MHz, wait_states: 2, run: 5.9 mA, sleep: 500 uA}
stall_per_wait_state: 5%
flash_reads: {line: 4 B}

capture:
  current: 500 uA
  pdm_cycles_per_sample: 0  # decimated in hardware

microphone:  # Knowles SPH0641LU4H-1
  modes:
    - {up_to: 48 kHz, current: 620 uA}  # standard mode: the PDM clock is 1 MHz or more
  sensitivity: -26 dBFS
  gain: 0 dB

sound_share: 10%  # how much of the time a gate is open; nothing else depends on it

regulator:
  kind: none

battery:  # CR2032
  voltage: 3 V
  capacity: 225 mAh
  continuous_limit: 3 mA

# A figure counts as assumed if it is not listed here, or if its entry starts with "assumed".
sources:
  sram: Zephyr's device tree
  flash: Zephyr's device tree
  sram_origin: Zephyr's device tree
  flash_origin: Zephyr's device tree
  sample_rates: assumed. 8 kHz means halving the PDM peripheral's 16 kHz
  clocks.frequency: Zephyr's device tree
  clocks.wait_states: assumed
  clocks.run: assumed. 1.8 times Nordic's 3.3 mA, the least excess in MLPerf Tiny's results
  clocks.sleep: assumed. The fast clock stays on for capture
  cycle_factor: assumed. No board has been timed
  stall_per_wait_state: assumed. The cache holds inner loops
  flash_reads: assumed. The cache holds code, but not tables
  capture.current: assumed. The PDM peripheral and its DMA
  capture.pdm_cycles_per_sample: The chip's PDM peripheral has a filter
  microphone.modes: assumed
  microphone.sensitivity: assumed. The usual figure for a digital MEMS microphone
  microphone.gain: assumed
  sound_share: assumed. It depends on the room
  regulator: assumed. The cell feeds the chip directly
  battery: CR2032 datasheets, second-hand. The capacity is rated at 0.2 mA

also_assumed:
  - no cycles to halve the sample rate to 8 kHz
