_target_: lgm.Preprocess
highpass: 1.0  # Hz; the pass band widens to hold every band
lowpass: 42.0
notch: null
resample: null
reference: null  # average or recorded; null takes the average for scalp EEG only
picks: null  # an MNE channel type, such as meg, ecog or seeg
channels: null  # null takes every brain channel
rename: null  # such as {P: P7}
annotation: null  # use only the stretches or epochs with this description
artefact_factor: 4.0  # null cuts no artefacts
artefact_spread: 5.0
max_damage: 0.25  # a channel that is damaged in more than this share of seconds is left out
keep_evoked: false  # epochs lose the mean response to each kind of event, unless true
keep_lines: false  # steady lines in the pass band, such as 16.7 Hz, are removed, unless true
reader_options: null  # for MNE's reader, such as {data_format: int16}
reference_electrode: null  # such as Cz, if it is in the file as a flat channel
