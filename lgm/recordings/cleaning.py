"""The order of cleaning: damaged samples, faulty channels, then artefacts."""

from dataclasses import replace
from itertools import compress

from lgm.recordings.artefacts import cut_artefacts
from lgm.recordings.damage import cut_damage, flat_channels
from lgm.recordings.faulty_channels import copies, loud_channels, quiet_sample, reference_electrode
from lgm.recordings.preprocess import Preprocess
from lgm.recordings.signals import Signals, check_enough_channels


def clean(signals: Signals, preprocess: Preprocess) -> Signals:
    """Leave out the channels, and cut the stretches, that would make a network wrong."""
    flat = flat_channels(signals)
    reasons = dict.fromkeys(flat, "flat")
    check_enough_channels(len(signals.channels) - len(flat), {**signals.dropped, **reasons})
    signals = cut_damage(signals, preprocess.max_damage, spare=flat)

    live = [name for name in signals.channels if name not in flat]
    rows = [signals.channels.index(name) for name in live]
    sample = quiet_sample(signals, rows)
    average = signals.reference(preprocess.reference) == "average"
    reasons |= copies(live, sample, average)
    if average and signals.scalp:
        reasons |= loud_channels(live, sample)
        good = [name not in reasons for name in live]
        if name := reference_electrode(signals, flat, list(compress(live, good)), sample[good]):
            del reasons[name]
            signals = replace(signals, flat_reference=name)
    return cut_artefacts(signals.without(reasons), preprocess)
