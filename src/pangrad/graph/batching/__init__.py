"""`vmap`: a function that was written for one sample, run once for a whole batch.

`batcher` takes each op that the function applies, `rules` say how it is done for all samples at once, `history`
carries gradients out of the batch, and `mapping` puts them together.
"""
