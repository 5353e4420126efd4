_target_: lgm.recordings.bids_cohort
root: ???
group: null  # a column of participants.tsv
task: null
session: null
run: null
subjects: null
derivatives: null  # true, or the name of a pipeline's folder
condition: null  # session, task, run or acquisition; null takes whichever varies
datatype: null
proc: null  # the stage of a derivative; null takes the final one
desc: null
