_target_: lgm.recordings.table_cohort
path: ???  # CSV, TSV or xlsx with the columns path, subject and group; or a folder, with a pattern
sfreq: null  # for files that state no rate
pattern: null  # such as "{group} S{subject} {condition}.edf"
