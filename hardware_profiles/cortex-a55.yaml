# One Cortex-A55 core of a phone, running Linux. The memory is a budget, and the power a guess.
# docs/profiles.md explains every key. When you change a figure, change its source too.
name: cortex-a55
core: cortex-a55
sram: 4 MiB  # the program's data
flash: 16 MiB  # its code and constants
sram_origin: 0x10000000
flash_origin: 0x00400000
sample_rates: [8 kHz, 16 kHz]

clocks:
  - {frequency: 300 MHz, wait_states: 0, run: 100 uA/MHz, sleep: 22 uA/MHz}
  - {frequency: 600 MHz, wait_states: 0, run: 100 uA/MHz, sleep: 22 uA/MHz}
  - {frequency: 1200 MHz, wait_states: 0, run: 100 uA/MHz, sleep: 22 uA/MHz}
  - {frequency: 1800 MHz, wait_states: 0, run: 100 uA/MHz, sleep: 22 uA/MHz}
stall_per_wait_state: 0%

capture:
  current: 2 mA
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
  output: 1 V
  efficiency: 90%

battery:  # lithium-ion
  voltage: 3.7 V
  capacity: 4000 mAh

# A figure counts as assumed if it is not listed here, or if its entry starts with "assumed".
sources:
  sram: assumed. A budget
  flash: assumed. A budget
  sram_origin: Any free address of a static Linux program
  flash_origin: Any free address of a static Linux program
  sample_rates: assumed
  clocks.frequency: assumed. Steps up to 1.8 GHz, unconfirmed
  clocks.wait_states: assumed. Every read is taken to hit a cache
  clocks.run: assumed. There is no figure for it
  clocks.sleep: assumed. 22% of running, as fitted to MLPerf Tiny's streaming STM32L4R5-P
  cycle_factor: assumed. No board has been timed
  stall_per_wait_state: assumed. Every read is taken to hit a cache
  capture.current: assumed. The audio codec and its DMA
  capture.pdm_cycles_per_sample: assumed. The system gives PCM
  microphone.modes: assumed. Knowles gives 235 uA at 1.8 V; the rest is unconfirmed
  microphone.sensitivity: assumed. The usual figure for a digital MEMS microphone
  microphone.gain: assumed
  sound_share: assumed. It depends on the room
  regulator: assumed
  battery: assumed. A phone's

also_assumed:
  - no cost for the operating system, the other cores or the DRAM
