# The packaged model. Its probabilities are calibrated on the first dataset.
head: counted
dataset: [goodreads-maharjan, pg-rated, writingprompts]
