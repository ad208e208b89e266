# RP2040 with 2 MiB of QSPI Flash, and a PDM microphone on a coin cell.
# docs/profiles.md explains every key. When you change a figure, change its source too.
name: rp2040
core: cortex-m0plus
sram: 264 KiB
flash: 2 MiB
sram_origin: 0x20000000
flash_origin: 0x10000000
sample_rates: [8 kHz, 16 kHz]

clocks:
  - {frequency: 6 MHz, wait_states: 0, run: 200 uA/MHz, sleep: 44 uA/MHz}
  - {frequency: 12 MHz, wait_states: 0, run: 200 uA/MHz, sleep: 44 uA/MHz}
  - {frequency: 24 MHz, wait_states: 0, run: 200 uA/MHz, sleep: 44 uA/MHz}
  - {frequency: 48 MHz, wait_states: 0, run: 200 uA/MHz, sleep: 44 uA/MHz}
  - {frequency: 64 MHz, wait_states: 0, run: 200 uA/MHz, sleep: 44 uA/MHz}
  - {frequency: 96 MHz, wait_states: 0, run: 200 uA/MHz, sleep: 44 uA/MHz}
  - {frequency: 125 MHz, wait_states: 0, run: 200 uA/MHz, sleep: 44 uA/MHz}
  - {frequency: 133 MHz, wait_states: 0, run: 200 uA/MHz, sleep: 44 uA/MHz}
stall_per_wait_state: 0%
flash_reads: {line: 8 B, cache: 16 KiB, extra_cycles: 56}

capture:
  current: 1 mA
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
  sram: The Pico SDK's address map
  flash: assumed. It is a separate chip
  sram_origin: The Pico SDK's address map
  flash_origin: The Pico SDK's address map
  sample_rates: assumed
  clocks.frequency: assumed. Steps up to the top clock of 133 MHz
  clocks.wait_states: RP2040 datasheet. A hit in the Flash cache takes one cycle
  clocks.run: assumed. 25 mA at 125 MHz, unconfirmed
  clocks.sleep: assumed. 22% of running, as fitted to MLPerf Tiny's streaming STM32L4R5-P
  cycle_factor: assumed. No board has been timed
  stall_per_wait_state: assumed. Code is taken to stay in the cache
  flash_reads: assumed. Line and cache are the datasheet's; a miss is 28 QSPI clocks at half speed
  capture.current: assumed. PIO, DMA, the crystal and the Flash chip
  capture.pdm_cycles_per_sample: "Emulated: the export's kws_pdm.c, at 64 bits a sample"
  microphone.modes: assumed. Knowles gives 235 uA at 1.8 V; the rest is unconfirmed
  microphone.sensitivity: assumed. The usual figure for a digital MEMS microphone
  microphone.gain: assumed
  sound_share: assumed. It depends on the room
  regulator: assumed. The cell feeds the chip directly
  battery: CR2032 datasheets, second-hand. The capacity is rated at 0.2 mA

also_assumed:
  - a single-cycle multiplier
