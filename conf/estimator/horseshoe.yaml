_target_: lgm.PyroEstimator
model: {_target_: lgm.bayes.horseshoe, _partial_: true}
inference: svi  # or nuts
guide: {_target_: pyro.infer.autoguide.AutoNormal, _partial_: true}
steps: 1500  # of SVI
learning_rate: 0.05
draws: 300
warmup: 300  # of NUTS
chains: 2
max_hidden: null  # null takes one less than the directions that the data fill
seed: 0
trust: ${trust}
