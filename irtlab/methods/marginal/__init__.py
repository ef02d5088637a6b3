"""Marginal maximum likelihood, for any item model and any family of populations (chapter 3).

Read ``em`` first: it holds the E-step, the M-step and the loop. The rest serves it.

``problem``         what a fit holds constant; ``iterate`` is the curves and weights in one cycle
``parameters``      which parameters are free, fixed, tied or under a prior; Newton's step for them
``families``        shapes of population; ``populations`` gives each group one
``estimation``      from the user's arguments to a maximum; ``bank`` holds the fixed items
``result``          the fit on a standard scale; ``errors`` gives its standard errors
``acceleration``    the same maximum sooner, with ``weighted_score``; a first reading can skip both
"""
