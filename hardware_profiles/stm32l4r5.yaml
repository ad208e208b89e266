# STM32L4R5, on its internal linear regulator, with a PDM microphone on a coin cell.
# docs/profiles.md explains every key. When you change a figure, change its source too.
name: stm32l4r5
core: cortex-m4
sram: 640 KiB
flash: 2 MiB
sram_origin: 0x20000000
flash_origin: 0x08000000
sample_rates: [8 kHz, 16 kHz]

clocks:
  # Voltage range 2
  - {frequency: 2 MHz, wait_states: 0, run: 209 uA/MHz, sleep: 46 uA/MHz}
  - {frequency: 4 MHz, wait_states: 0, run: 209 uA/MHz, sleep: 46 uA/MHz}
  - {frequency: 8 MHz, wait_states: 0, run: 209 uA/MHz, sleep: 46 uA/MHz}
  - {frequency: 12 MHz, wait_states: 1, run: 209 uA/MHz, sleep: 46 uA/MHz}
  - {frequency: 16 MHz, wait_states: 1, run: 209 uA/MHz, sleep: 46 uA/MHz}
  # Voltage range 1
  - {frequency: 20 MHz, wait_states: 0, run: 209 uA/MHz, sleep: 46 uA/MHz}
  - {frequency: 32 MHz, wait_states: 1, run: 209 uA/MHz, sleep: 46 uA/MHz}
  - {frequency: 40 MHz, wait_states: 1, run: 209 uA/MHz, sleep: 46 uA/MHz}
  - {frequency: 60 MHz, wait_states: 2, run: 209 uA/MHz, sleep: 46 uA/MHz}
  - {frequency: 80 MHz, wait_states: 3, run: 209 uA/MHz, sleep: 46 uA/MHz}
  - {frequency: 100 MHz, wait_states: 4, run: 209 uA/MHz, sleep: 46 uA/MHz}
  - {frequency: 120 MHz, wait_states: 5, run: 209 uA/MHz, sleep: 46 uA/MHz}
stall_per_wait_state: 3%
flash_reads: {line: 8 B, cache: 256 B}

capture:
  current: 1.65 mA
  pdm_cycles_per_sample: 0  # decimated in hardware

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
  sram: ST's open pin data
  flash: ST's open pin data
  sram_origin: Zephyr's device tree
  flash_origin: Zephyr's device tree
  sample_rates: assumed
  clocks.frequency: Within the two voltage ranges of ST's HAL
  clocks.wait_states: ST's HAL
  clocks.run: MLPerf Tiny, keyword spotting at 120 MHz and 3 V, measured at 628 pJ a cycle
  clocks.sleep: assumed. 22% of running, as fitted to MLPerf Tiny's streaming STM32L4R5-P
  cycle_factor: assumed. No board has been timed
  stall_per_wait_state: assumed. The Flash accelerator hides most of them
  flash_reads: assumed. Two Flash banks, and the accelerator's data cache
  capture.current: assumed. Fitted to MLPerf Tiny's streaming STM32L4R5-P
  capture.pdm_cycles_per_sample: The chip has a PDM filter (DFSDM)
  microphone.modes: assumed. Knowles gives 235 uA at 1.8 V; the rest is unconfirmed
  microphone.sensitivity: assumed. The usual figure for a digital MEMS microphone
  microphone.gain: assumed
  sound_share: assumed. It depends on the room
  regulator: assumed. The cell feeds the chip directly
  battery: CR2032 datasheets, second-hand. The capacity is rated at 0.2 mA

also_assumed:
  - the same current a MHz at slow clocks as at 120 MHz
