# For spectral matrices with unit diagonal. The paper's (6) is preset=literal.
_target_: lgm.FixedPenalties
alpha: 0.2  # on edges; to keep its strength, scale it with the square root of the number of blocks
beta: 0.35  # on hidden variables; glasso ignores it
penalize_diagonal: false
