_target_: lgm.evaluation.Design
by: null  # group, condition, or [group, condition] with their interaction; null takes whichever varies
groups: null  # those to compare, as first minus second; null takes all
condition: null  # use only the recordings made in this condition
group: null  # use only the recordings of this group, where conditions or scores are compared
group_names: null  # new names, such as {A: patients}
condition_names: null  # such as {1: rest, 2: task}
average: false  # average a person's recordings over conditions, rather than refuse them
covariates: []  # columns to adjust for
scores: []  # columns to correlate with
measures: []  # also test degree, strength, efficiency, clustering, modularity, graph (all five), or your own
densities: [0.1, 0.2, 0.3]  # the shares of all pairs at which the last three are taken
contrasts: []  # sets of nodes, such as [[frontal, parietal]]
sets: null  # your own, such as {motor: [C3, Cz, C4]}
correction: fwer  # over the pairs: fwer, fdr or nbs
nbs_threshold: 0.01  # the uncorrected p from which a pair enters a component
primary_band: null  # null takes broad, or else the first band
primary_measure: n_edges
features: [sparsity, network, regions, band_power, coherence, tangent, quality]
checks: true  # ask of each finding whether it holds
null_recordings: 12  # in the dipole null; 0 for none
n_permutations: 999
level: 0.05
seed: 0
