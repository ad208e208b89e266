# STM32L051C8, with a PDM microphone on a coin cell.
# docs/profiles.md explains every key. When you change a figure, change its source too.
name: stm32l051
core: cortex-m0plus
sram: 8 KiB
flash: 64 KiB
sram_origin: 0x20000000
flash_origin: 0x08000000
sample_rates: [8 kHz, 16 kHz]

clocks:
  # Core at 1.2 V
  - {frequency: 2.1 MHz, wait_states: 0, run: 155 uA/MHz, sleep: 35 uA/MHz}
  - {frequency: 4.2 MHz, wait_states: 0, run: 155 uA/MHz, sleep: 35 uA/MHz}
  # Core at 1.5 V
  - {frequency: 6 MHz, wait_states: 0, run: 185 uA/MHz, sleep: 42 uA/MHz}
  - {frequency: 8 MHz, wait_states: 0, run: 185 uA/MHz, sleep: 42 uA/MHz}
  - {frequency: 12 MHz, wait_states: 1, run: 185 uA/MHz, sleep: 42 uA/MHz}
  - {frequency: 16 MHz, wait_states: 1, run: 185 uA/MHz, sleep: 42 uA/MHz}
  # Core at 1.8 V
  - {frequency: 16 MHz, wait_states: 0, run: 220 uA/MHz, sleep: 50 uA/MHz}
  - {frequency: 24 MHz, wait_states: 1, run: 220 uA/MHz, sleep: 50 uA/MHz}
  - {frequency: 32 MHz, wait_states: 1, run: 220 uA/MHz, sleep: 50 uA/MHz}
stall_per_wait_state: 15%
flash_reads: {line: 4 B}

capture:
  current: 100 uA
  pdm_cycles_per_sample: 128  # decimated in software

microphone:  # Knowles SPH0641LU4H-1
  modes:
    - {up_to: 8 kHz, current: 235 uA}  # low-power mode
    - {up_to: 48 kHz, current: 620 uA}  # standard mode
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
  sram: STM32L051 datasheet
  flash: STM32L051 datasheet
  sram_origin: Zephyr's device tree
  flash_origin: Zephyr's device tree
  sample_rates: assumed
  clocks.frequency: Within the three voltage ranges of the STM32L051 datasheet
  clocks.wait_states: STM32L051 datasheet
  clocks.run: assumed. The datasheet's best case is 88 uA/MHz, and real work draws more
  clocks.sleep: assumed. Sleep, not Stop, since capture needs its clocks
  cycle_factor: assumed. No board has been timed
  stall_per_wait_state: assumed. Prefetch hides straight code, but not branches
  flash_reads: assumed. A word at a time, with no cache
  capture.current: assumed. SPI or I2S, DMA and their clocks
  capture.pdm_cycles_per_sample: "Emulated: the export's kws_pdm.c, at 64 bits a sample"
  microphone.modes: assumed. Knowles gives 235 uA at 1.8 V; the rest is unconfirmed
  microphone.sensitivity: assumed. The usual figure for a digital MEMS microphone
  microphone.gain: assumed
  sound_share: assumed. It depends on the room
  regulator: assumed. The cell feeds the chip directly
  battery: CR2032 datasheets, second-hand. The capacity is rated at 0.2 mA

also_assumed:
  - a single-cycle multiplier
