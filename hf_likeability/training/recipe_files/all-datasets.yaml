# The segments model on every public dataset. The first sets the rating scale and the calibration.
# It has about eight times the segments of the default run, so use an accelerator.
dataset: [goodreads-maharjan, pg-rated, writingprompts]
