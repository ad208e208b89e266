# An earbud on a BES2800. Its maker publishes no data, so nearly all of this is assumed.
# docs/profiles.md explains every key. When you change a figure, change its source too.
name: bes2800
core: cortex-m55
sram: 512 KiB
flash: 8 MiB
sram_origin: 0x20000000
flash_origin: 0x2c000000
sample_rates: [8 kHz, 16 kHz]

clocks:
  - {frequency: 6 MHz, wait_states: 0, run: 49 uA/MHz, sleep: 11 uA/MHz}
  - {frequency: 12 MHz, wait_states: 0, run: 49 uA/MHz, sleep: 11 uA/MHz}
  - {frequency: 24 MHz, wait_states: 0, run: 49 uA/MHz, sleep: 11 uA/MHz}
  - {frequency: 48 MHz, wait_states: 0, run: 49 uA/MHz, sleep: 11 uA/MHz}
  - {frequency: 96 MHz, wait_states: 0, run: 49 uA/MHz, sleep: 11 uA/MHz}
  - {frequency: 192 MHz, wait_states: 0, run: 49 uA/MHz, sleep: 11 uA/MHz}
  - {frequency: 300 MHz, wait_states: 0, run: 49 uA/MHz, sleep: 11 uA/MHz}
stall_per_wait_state: 0%
flash_reads: {line: 32 B, cache: 16 KiB, extra_cycles: 156}

capture:
  current: 500 uA
  pdm_cycles_per_sample: 0  # decimated in hardware

microphone:  # Knowles SPH0641LU4H-1
  modes:
    - {up_to: 8 kHz, current: 235 uA}  # low-power mode
    - {up_to: 48 kHz, current: 620 uA}  # standard mode
  sensitivity: -26 dBFS
  gain: 0 dB

sound_share: 10%  # how much of the time a gate is open; nothing else depends on it

regulator:
  kind: buck
  output: 3.3 V
  efficiency: 90%

battery:  # lithium-ion
  voltage: 3.7 V
  capacity: 45 mAh

# A figure counts as assumed if it is not listed here, or if its entry starts with "assumed".
sources:
  sram: assumed. The share that one earbud's firmware leaves for listening
  flash: assumed. It is a separate chip
  sram_origin: assumed
  flash_origin: assumed
  sample_rates: assumed
  clocks.frequency: assumed. Steps up to 300 MHz, unconfirmed
  clocks.wait_states: assumed. The Flash is serial, so flash_reads gives its cost
  clocks.run: assumed. 1.8 times the 27 uA/MHz of Alif's Cortex-M55, which is second-hand
  clocks.sleep: assumed. 22% of running, as fitted to MLPerf Tiny's streaming STM32L4R5-P
  cycle_factor: assumed. No board has been timed
  stall_per_wait_state: assumed. Code is taken to stay in a cache
  flash_reads: assumed. A miss is 78 QSPI clocks at half the core's speed
  capture.current: assumed. The audio codec and its DMA
  capture.pdm_cycles_per_sample: assumed. The audio codec has a filter
  microphone.modes: assumed. Knowles gives 235 uA at 1.8 V; the rest is unconfirmed
  microphone.sensitivity: assumed. The usual figure for a digital MEMS microphone
  microphone.gain: assumed
  sound_share: assumed. It depends on the room
  regulator: assumed
  battery: assumed. One earbud's cell

also_assumed:
  - the same current a MHz at every clock
