# The usual method: an LCMV beamformer and the multivariate interaction measure.
_target_: lgm.Beamformer
atlas: auto
lead_field: null
trust: ${trust}
most_overlap: 0.5
max_dimensions: 24
regularization: 0.05
n_components: 3
device: ${device}
