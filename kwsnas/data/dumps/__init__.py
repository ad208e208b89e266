"""What a board's microphone hears: reading a dump of it, and naming what is wrong."""
