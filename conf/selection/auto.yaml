# docs/selection.md explains the rule and each setting.
_target_: lgm.AutoSelection
rank_price: 0.8  # the penalty on hidden variables against that on edges; higher gives more edges
rank_price_spread: 0.25  # the counts' range comes from this share less and more
penalty_floor: 0.05
penalty_noise: 0.65
loudest: 3.0  # a direction counts for at most this many times the median variance in the scale
max_edge_share: 0.25  # where edges explain more of a channel's power, the screen decides
min_redundancy: 3.5  # where the data give fewer numbers for each one in K, rival graphs are sought
rival_margin: 3.0  # a rival model that costs up to so many edges more than the best is its equal
