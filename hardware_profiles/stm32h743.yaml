# STM32H743, on its internal linear regulator, with a PDM microphone on a coin cell.
# docs/profiles.md explains every key. When you change a figure, change its source too.
name: stm32h743
core: cortex-m7
sram: 992 KiB
flash: 2 MiB
sram_banks:
  - {name: DTCM, origin: 0x20000000, size: 128 KiB}
  - {name: AXI SRAM, origin: 0x24000000, size: 512 KiB, stall: 10%}
  - {name: SRAM1 to SRAM3, origin: 0x30000000, size: 288 KiB, stall: 20%}
  - {name: SRAM4, origin: 0x38000000, size: 64 KiB, stall: 25%}
flash_origin: 0x08000000
sample_rates: [8 kHz, 16 kHz]

clocks:
  - {frequency: 4 MHz, wait_states: 0, run: 486 uA/MHz, sleep: 107 uA/MHz}
  - {frequency: 8 MHz, wait_states: 0, run: 486 uA/MHz, sleep: 107 uA/MHz}
  - {frequency: 16 MHz, wait_states: 0, run: 486 uA/MHz, sleep: 107 uA/MHz}
  - {frequency: 32 MHz, wait_states: 0, run: 486 uA/MHz, sleep: 107 uA/MHz}
  - {frequency: 64 MHz, wait_states: 0, run: 486 uA/MHz, sleep: 107 uA/MHz}
  - {frequency: 100 MHz, wait_states: 1, run: 486 uA/MHz, sleep: 107 uA/MHz}
  - {frequency: 200 MHz, wait_states: 2, run: 486 uA/MHz, sleep: 107 uA/MHz}
  - {frequency: 300 MHz, wait_states: 2, run: 486 uA/MHz, sleep: 107 uA/MHz}
  - {frequency: 400 MHz, wait_states: 2, run: 486 uA/MHz, sleep: 107 uA/MHz}
  - {frequency: 480 MHz, wait_states: 4, run: 486 uA/MHz, sleep: 107 uA/MHz}
stall_per_wait_state: 0.5%
flash_reads: {line: 32 B, cache: 16 KiB, extra_cycles: 8}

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
  sram_banks: Zephyr's device tree, and ST's device header for the DTCM
  sram_banks.stall: assumed. All but the DTCM are behind the data cache
  flash_origin: Zephyr's device tree
  sample_rates: assumed
  clocks.frequency: assumed. Steps up to the top clock of 480 MHz
  clocks.wait_states: assumed. Above 200 MHz, the bus runs at half the core's clock
  clocks.run: assumed. 1.8 times ST's 270 uA/MHz, the least excess in MLPerf Tiny's results
  clocks.sleep: assumed. 22% of running, as fitted to MLPerf Tiny's streaming STM32L4R5-P
  cycle_factor: assumed. No board has been timed
  stall_per_wait_state: assumed. The instruction cache holds the code
  flash_reads: assumed. The data cache is on, and a miss crosses the AXI bus
  capture.current: assumed. As on the STM32L4R5
  capture.pdm_cycles_per_sample: The chip has a PDM filter (DFSDM)
  microphone.modes: assumed. Knowles gives 235 uA at 1.8 V; the rest is unconfirmed
  microphone.sensitivity: assumed. The usual figure for a digital MEMS microphone
  microphone.gain: assumed
  sound_share: assumed. It depends on the room
  regulator: assumed. The cell feeds the chip directly
  battery: CR2032 datasheets, second-hand. The capacity is rated at 0.2 mA

also_assumed:
  - the same current a MHz at every clock
