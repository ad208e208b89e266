# i.MX RT1064, with its FlexRAM divided as at reset, and a PDM microphone on a coin cell.
# docs/profiles.md explains every key. When you change a figure, change its source too.
name: imxrt1064
core: cortex-m7
sram: 1 MiB
flash: 4 MiB
sram_banks:
  - {name: DTCM, origin: 0x20000000, size: 128 KiB}
  - {name: OCRAM, origin: 0x20200000, size: 768 KiB, stall: 15%}
  - {name: ITCM, origin: 0x00000000, size: 128 KiB}
flash_origin: 0x70000000
sample_rates: [8 kHz, 16 kHz]

clocks:
  - {frequency: 12 MHz, wait_states: 0, run: 159 uA/MHz, sleep: 35 uA/MHz}
  - {frequency: 24 MHz, wait_states: 0, run: 159 uA/MHz, sleep: 35 uA/MHz}
  - {frequency: 66 MHz, wait_states: 0, run: 159 uA/MHz, sleep: 35 uA/MHz}
  - {frequency: 132 MHz, wait_states: 0, run: 159 uA/MHz, sleep: 35 uA/MHz}
  - {frequency: 264 MHz, wait_states: 0, run: 159 uA/MHz, sleep: 35 uA/MHz}
  - {frequency: 396 MHz, wait_states: 0, run: 159 uA/MHz, sleep: 35 uA/MHz}
  - {frequency: 528 MHz, wait_states: 0, run: 159 uA/MHz, sleep: 35 uA/MHz}
  - {frequency: 600 MHz, wait_states: 0, run: 159 uA/MHz, sleep: 35 uA/MHz}
stall_per_wait_state: 0%
flash_reads: {line: 32 B, cache: 32 KiB, extra_cycles: 350}

capture:
  current: 1.65 mA
  pdm_cycles_per_sample: 43  # decimated in software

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
  sram: The device database of NXP's SPSDK
  flash: Zephyr's device tree
  sram_banks: The device database of NXP's SPSDK
  sram_banks.stall: assumed. The OCRAM is behind the data cache
  flash_origin: Zephyr's device tree
  sample_rates: assumed
  clocks.frequency: assumed. Steps up to the top clock of 600 MHz
  clocks.wait_states: assumed. The Flash is serial, so flash_reads gives its cost
  clocks.run: assumed. 1.8 times the RT1062's 53 mA at 600 MHz and 3.3 V, which is second-hand
  clocks.sleep: assumed. 22% of running, as fitted to MLPerf Tiny's streaming STM32L4R5-P
  cycle_factor: assumed. No board has been timed
  stall_per_wait_state: assumed. Code is taken to stay in the instruction cache
  flash_reads: assumed. A miss is 78 QSPI clocks, which run at 133 MHz when the core runs at 600
  capture.current: assumed. As on the STM32L4R5
  capture.pdm_cycles_per_sample: "Emulated: the export's kws_pdm.c, at 64 bits a sample"
  microphone.modes: assumed. Knowles gives 235 uA at 1.8 V; the rest is unconfirmed
  microphone.sensitivity: assumed. The usual figure for a digital MEMS microphone
  microphone.gain: assumed
  sound_share: assumed. It depends on the room
  regulator: assumed. The cell feeds the chip directly
  battery: CR2032 datasheets, second-hand. The capacity is rated at 0.2 mA

also_assumed:
  - the same current a MHz at every clock
  - a Flash clock in proportion to the core's
  - no PDM filter in the chip
