"""The `default` architecture in C and 8-bit integers, without torch. forward.h is the whole pass."""
