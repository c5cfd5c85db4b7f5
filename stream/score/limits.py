"""The largest scores that are read. Each limit is several times what a symphony movement needs."""

MAX_FILE_BYTES = 64 * 2**20  # also of the score inside an archive; 50,000 engraved notes take 25 MiB
MAX_XML_TAGS = 5_000_000  # bounds the parsed tree, which a file of empty elements would blow up
MAX_MEASURES = 100_000
MAX_NUMBER = 1e9  # of any duration, division or tempo
MAX_DIVISION_VALUES = 100  # each new one lengthens the exact fractions that positions are kept in
MAX_STAVES = 100  # in one part

# Past these the playing order is cut down, and the score is still read.
MAX_PASSES = 100  # through one repeat
MAX_JUMPS = 100  # da capos and dal segnos
MAX_PLAYED_MEASURES = 200_000  # nested repeats multiply
