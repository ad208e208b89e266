# STM32U575, at 1.8 V on its internal buck converter, with a PDM microphone on a coin cell.
# docs/profiles.md explains every key. When you change a figure, change its source too.
name: stm32u575
core: cortex-m33
sram: 768 KiB
flash: 2 MiB
sram_origin: 0x20000000
flash_origin: 0x08000000
sample_rates: [8 kHz, 16 kHz]

clocks:
  - {frequency: 2 MHz, wait_states: 0, run: 79.4 uA/MHz, sleep: 17.5 uA/MHz}
  - {frequency: 4 MHz, wait_states: 0, run: 79.4 uA/MHz, sleep: 17.5 uA/MHz}
  - {frequency: 8 MHz, wait_states: 0, run: 79.4 uA/MHz, sleep: 17.5 uA/MHz}
  - {frequency: 16 MHz, wait_states: 0, run: 79.4 uA/MHz, sleep: 17.5 uA/MHz}
  - {frequency: 24 MHz, wait_states: 0, run: 79.4 uA/MHz, sleep: 17.5 uA/MHz}
  - {frequency: 32 MHz, wait_states: 0, run: 79.4 uA/MHz, sleep: 17.5 uA/MHz}
  - {frequency: 48 MHz, wait_states: 1, run: 79.4 uA/MHz, sleep: 17.5 uA/MHz}
  - {frequency: 64 MHz, wait_states: 1, run: 79.4 uA/MHz, sleep: 17.5 uA/MHz}
  - {frequency: 96 MHz, wait_states: 2, run: 79.4 uA/MHz, sleep: 17.5 uA/MHz}
  - {frequency: 128 MHz, wait_states: 3, run: 79.4 uA/MHz, sleep: 17.5 uA/MHz}
  - {frequency: 160 MHz, wait_states: 4, run: 79.4 uA/MHz, sleep: 17.5 uA/MHz}
stall_per_wait_state: 0.5%
flash_reads: {line: 16 B, cache: 8 KiB}

capture:
  current: 620 uA
  pdm_cycles_per_sample: 0  # decimated in hardware

microphone:  # Knowles SPH0641LU4H-1
  modes:
    - {up_to: 8 kHz, current: 235 uA}  # low-power mode
    - {up_to: 48 kHz, current: 620 uA}  # standard mode
  sensitivity: -26 dBFS
  gain: 0 dB

sound_share: 10%  # how much of the time a gate is open; nothing else depends on it

regulator:  # TI TPS62740
  kind: buck
  output: 1.8 V
  lowest_output: 1.8 V
  efficiency: 90%
  quiescent: 360 nA

battery:  # CR2032
  voltage: 3 V
  capacity: 225 mAh
  continuous_limit: 3 mA

# A figure counts as assumed if it is not listed here, or if its entry starts with "assumed".
sources:
  sram: ST's open pin data
  flash: ST's open pin data
  sram_origin: The distortos linker script for the NUCLEO-U575ZI-Q
  flash_origin: Zephyr's device tree
  sample_rates: assumed
  clocks.frequency: Within the highest voltage range of ST's HAL
  clocks.wait_states: ST's HAL
  clocks.run: MLPerf Tiny, keyword spotting at 160 MHz and 1.8 V, measured at 143 pJ a cycle
  clocks.sleep: assumed. 22% of running, as fitted to MLPerf Tiny's streaming STM32L4R5-P
  cycle_factor: assumed. No board has been timed
  stall_per_wait_state: assumed. The cache holds the code
  flash_reads: assumed. The 8 KiB cache is taken to hold tables too, in lines of 16 bytes
  capture.current: assumed. Fitted to MLPerf Tiny's streaming STM32U575 at 60 MHz
  capture.pdm_cycles_per_sample: The chip has a PDM filter
  microphone.modes: assumed. Knowles gives 235 uA at 1.8 V; the rest is unconfirmed
  microphone.sensitivity: assumed. The usual figure for a digital MEMS microphone
  microphone.gain: assumed
  sound_share: assumed. It depends on the room
  regulator: assumed. TI gives 360 nA, and 90% at best
  battery: CR2032 datasheets, second-hand. The capacity is rated at 0.2 mA

also_assumed:
  - the same current a MHz at slow clocks as at 160 MHz
