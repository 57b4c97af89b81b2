"""How large an experiment may be. Each limit is far above real use."""

MOST_STIMULI = 32
MOST_RESPONSES = 100
MOST_SLOTS = 30
MOST_READS = 4
MOST_CONDITIONS = 1_000
MOST_TRIALS = 100_000
MOST_ITEMS = 10_000
LONGEST_LIST = 64
LONGEST_TIME = 10**9
MOST_PICTURES = 1_000
MOST_PIXELS = 50_000_000

# The p value below which a difference counts as reliable.
SIGNIFICANCE = 0.05
