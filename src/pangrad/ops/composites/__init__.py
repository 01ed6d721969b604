"""Mathematics that is made of other ops, and so needs no shape rule, gradient or kernel. One module a topic."""
