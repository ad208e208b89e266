include my\ first/kws.mk
include my\ second/wake.mk

CPPFLAGS += $(KWS_INCLUDES) $(WAKE_INCLUDES) -DQUOTED='"it'\''s"'
SOURCES = main.c first.c second.c startup.c

firmware.elf: $(SOURCES) $(KWS_LIBRARY) $(WAKE_OBJECTS)
	$(CC) $(CPPFLAGS) $(CFLAGS) -ffreestanding -nostdlib -T my\ first/board/link.ld \
		$(SOURCES) $(KWS_LIBRARY) $(WAKE_OBJECTS) -o $@
