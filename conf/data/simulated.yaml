# Two groups that differ in their true edge count and in one coupling between lobes, and not in their hidden count.
_target_: lgm.simulate.simulated_cohort
n_per_group: 12
seconds: 60.0
seed: 0
control_edges: 20
patient_edges: 12
control_coherence: 0.7  # of a source in the left parietal lobe with one in the right frontal lobe
patient_coherence: 0.0
marginals: skewed
