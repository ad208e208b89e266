# make run WAV=FILE [BOARD=...] [OPTIONS=...]   builds an image, and runs it in QEMU
# make image [BOARD=...]                        only builds it
# make host                                     build/listen, for a PC
# make shared                                   the shared library, in build/
# README.md says more.

BOARD ?= @BOARD@
COMPILER ?= $(if $(shell command -v arm-none-eabi-gcc),gcc,clang)
PYTHON ?= python3
QEMU ?= qemu-system-arm
# An instruction takes 2^SLOWNESS ns.
SLOWNESS ?= 0
# What host and shared are for: Linux, Android, Darwin or Windows.
SYSTEM ?= $(if $(filter Windows_NT,$(OS)),Windows,$(shell uname -s))
BUILD ?= build

LIBRARY = $(wildcard ../src/*.c)
APPLICATION = $(wildcard app/*.c) ports/wav.c
FLAGS = -std=c99 -O2 -Wall -Wextra -I../include -Iapp -Iports

help:
	@sed -n '1,5s/^# //p' Makefile

# An image for QEMU

BOARDS = $(basename $(notdir $(wildcard ports/qemu/*.ld)))
ABI = soft
MACHINE = $(BOARD) -nic user,restrict=on
ifeq ($(BOARD),microbit)
  CORE = cortex-m0
  TIMERS = -DCORE_MHZ=16
  MACHINE = microbit
else ifeq ($(BOARD),microbit-large)
  CORE = cortex-m0
  TIMERS = -DCORE_MHZ=16
  MACHINE = microbit -global nrf51-soc.flash-size=4194304 -global nrf51-soc.sram-size=4194304
else ifeq ($(BOARD),mps2-an386)
  CORE = cortex-m4
  TIMERS = -DCORE_MHZ=25 -DFPGA=0x40028000u -DFPGA_MHZ=25
else ifeq ($(BOARD),mps2-an500)
  CORE = cortex-m7
  TIMERS = -DCORE_MHZ=25 -DFPGA=0x40028000u -DFPGA_MHZ=25
else ifeq ($(BOARD),mps2-an505)
  CORE = cortex-m33
  FEATURES = +dsp
  TIMERS = -DCORE_MHZ=20 -DFPGA=0x50302000u -DFPGA_MHZ=20
else ifeq ($(BOARD),mps3-an547)
  CORE = cortex-m55
  FEATURES = +mve_fp
  ABI = hard
  TIMERS = -DCORE_MHZ=32 -DFPGA=0x59302000u -DFPGA_MHZ=20
endif

ifeq ($(COMPILER),clang)
  CROSS = $(PYTHON) -m ziglang cc -target thumb-freestanding-eabi$(if $(filter hard,$(ABI)),hf) \
      -mcpu=$(subst -,_,$(CORE))$(FEATURES)
else
  CROSS = arm-none-eabi-gcc -mcpu=$(CORE) -mthumb -mfloat-abi=$(ABI)
  HELPERS = -lgcc
endif

FOLDER = $(BUILD)/$(BOARD)-$(COMPILER)
IMAGE_SOURCES = $(LIBRARY) $(APPLICATION) $(wildcard ports/qemu/*.c)

image: $(FOLDER)/image.elf

$(FOLDER)/image.elf: $(IMAGE_SOURCES) Makefile \
        $(wildcard ../include/*.h ../src/*.h app/*.h ports/*.h ports/qemu/*.h ports/qemu/*.ld)
	$(if $(CORE),,$(error BOARD must be one of: $(BOARDS)))
	@mkdir -p $(@D)
	@echo Building $@ >&2
	@$(CROSS) $(FLAGS) $(TIMERS) -ffreestanding -ffunction-sections -fdata-sections \
	    -fomit-frame-pointer -fno-unwind-tables $(IMAGE_SOURCES) -nostdlib -T ports/qemu/$(BOARD).ld \
	    -Wl,--gc-sections -Wl,--entry=board_reset -Wl,-z,max-page-size=4 $(HELPERS) -o $@

# The path goes through the environment, so that any name will do. With make -C, a relative one is
# first looked for where make was called.
override WAV := $(value WAV)
run: export AUDIO := $(WAV)
run: export CALLED_IN := $(value PWD)
run: image
	$(if $(WAV),,$(error Give the audio as WAV=FILE))
	@if [ -f "$$CALLED_IN/$$AUDIO" ]; then AUDIO="$$CALLED_IN/$$AUDIO"; fi; \
	    cat -- "$$AUDIO" >$(FOLDER)/input.part && mv -f $(FOLDER)/input.part $(FOLDER)/input.wav
	@cd $(FOLDER) && $(QEMU) -machine $(MACHINE) -nodefaults -display none \
	    -icount shift=$(SLOWNESS),sleep=off -chardev stdio,id=log \
	    -semihosting-config enable=on,chardev=log -kernel image.elf -append "$(OPTIONS)" </dev/null

# For a PC or a phone. CC may be a cross compiler.

ifeq ($(SYSTEM),Windows)
  PROGRAM = listen.exe
  SHARED = kws.dll
  SHARING = -shared shared/visible.def
else
  PROGRAM = listen
  THREADS = -pthread
  HIDING = -fPIC -fvisibility=hidden -include shared/visible.h
  ifeq ($(SYSTEM),Darwin)
    SHARED = libkws.dylib
    SHARING = -dynamiclib -install_name @rpath/$(SHARED)
  else
    SHARED = libkws.so
    # Android 15 may have pages of 16 KiB, and then loads no library that is aligned to less.
    SHARING = -shared -Wl,-soname,$(SHARED) -Wl,-z,max-page-size=16384
  endif
endif

host:
	@mkdir -p $(BUILD)
	$(CC) $(FLAGS) $(THREADS) $(CFLAGS) $(LIBRARY) $(APPLICATION) ports/host.c $(LDFLAGS) \
	    -o $(BUILD)/$(PROGRAM)

shared:
	@mkdir -p $(BUILD)
	$(CC) $(FLAGS) $(HIDING) $(CFLAGS) $(LIBRARY) shared/queries.c $(SHARING) $(LDFLAGS) \
	    -o $(BUILD)/$(SHARED)

clean:
	rm -rf build

.PHONY: help image run host shared clean
