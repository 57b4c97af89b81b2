"""The parts that every kind of report is built from."""
