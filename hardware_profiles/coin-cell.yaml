# A whole product: an STM32U083 behind a sound detector and a buck converter, on for half the day.
# docs/profiles.md explains every key. When you change a figure, change its source too.
name: coin-cell
core: cortex-m0plus
sram: 40 KiB
flash: 256 KiB
sram_origin: 0x20000000
flash_origin: 0x08000000
sample_rates: [8 kHz, 16 kHz]

clocks:
  # Voltage range 2
  - {frequency: 2 MHz, wait_states: 0, run: 75 uA/MHz, sleep: 25 uA/MHz}
  - {frequency: 4 MHz, wait_states: 0, run: 75 uA/MHz, sleep: 25 uA/MHz}
  - {frequency: 8 MHz, wait_states: 0, run: 75 uA/MHz, sleep: 25 uA/MHz}
  - {frequency: 12 MHz, wait_states: 1, run: 75 uA/MHz, sleep: 25 uA/MHz}
  - {frequency: 16 MHz, wait_states: 1, run: 75 uA/MHz, sleep: 25 uA/MHz}
  - {frequency: 18 MHz, wait_states: 2, run: 75 uA/MHz, sleep: 25 uA/MHz}
  # Voltage range 1
  - {frequency: 24 MHz, wait_states: 0, run: 90 uA/MHz, sleep: 28 uA/MHz}
  - {frequency: 32 MHz, wait_states: 1, run: 90 uA/MHz, sleep: 28 uA/MHz}
  - {frequency: 48 MHz, wait_states: 1, run: 90 uA/MHz, sleep: 28 uA/MHz}
  - {frequency: 56 MHz, wait_states: 2, run: 90 uA/MHz, sleep: 28 uA/MHz}
stall_per_wait_state: 8%
flash_reads: {line: 8 B}

capture:
  current: 100 uA
  pdm_cycles_per_sample: 128  # decimated in software

microphone:  # Knowles SPH0641LU4H-1
  modes:
    - {up_to: 8 kHz, current: 235 uA}  # low-power mode
    - {up_to: 48 kHz, current: 620 uA}  # standard mode
  sensitivity: -26 dBFS
  gain: 0 dB

wake_on_sound:  # an analogue detector
  current: 65 uA
  wake_time: 25 ms
  wakes: 8/h
  standby: 0.825 uA
sound_share: 0.5%  # some 2 s after each wake
on_per_day: 12 h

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
  sram_origin: Zephyr's device tree
  flash_origin: Zephyr's device tree
  sample_rates: assumed
  clocks.frequency: Within the two voltage ranges of ST's HAL
  clocks.wait_states: ST's HAL
  clocks.run: assumed. ST's best case is 52 uA/MHz, and real work draws more
  clocks.sleep: assumed. Sleep, not Stop, since capture needs its clocks
  cycle_factor: assumed. No board has been timed
  stall_per_wait_state: assumed. The 1 KiB cache holds inner loops
  flash_reads: assumed. The cache holds code, but not tables
  capture.current: assumed. SPI or I2S, DMA and their clocks
  capture.pdm_cycles_per_sample: "Emulated: the export's kws_pdm.c, at 64 bits a sample"
  microphone.modes: assumed. Knowles gives 235 uA at 1.8 V; the rest is unconfirmed
  microphone.sensitivity: assumed. The usual figure for a digital MEMS microphone
  microphone.gain: assumed
  wake_on_sound: assumed. One engineer's detector draws 60 to 70 uA; standby is ST's Stop current
  sound_share: assumed. It depends on the room
  regulator: assumed. TI gives 360 nA, and 90% at best
  battery: CR2032 datasheets, second-hand. The capacity is rated at 0.2 mA

also_assumed:
  - a single-cycle multiplier
