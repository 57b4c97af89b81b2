"""The interpreter, and the records that it works on."""
