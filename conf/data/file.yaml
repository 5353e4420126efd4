_target_: lgm.recordings.file_cohort
path: ???  # a file, a folder, a glob or a list
sfreq: null  # for files that state no rate
pattern: null  # such as "{group} S{subject} {condition}.edf"
