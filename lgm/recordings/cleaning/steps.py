"""The order of cleaning: damaged and repeated samples, faulty channels, then artefacts."""

from dataclasses import replace
from itertools import compress

from lgm.recordings.cleaning.damage import cut_damage, fill_short_gaps, flat_channels
from lgm.recordings.cleaning.evoked import cut_artefacts_beside_evoked
from lgm.recordings.cleaning.faulty_channels import (
    copies,
    loud_channels,
    quiet_sample,
    silent_channels,
    without_loud_sources,
)
from lgm.recordings.cleaning.flat_reference import reference_electrode
from lgm.recordings.cleaning.repeats import cut_repeats
from lgm.recordings.cleaning.scalp_faults import scalp_faults
from lgm.recordings.preprocess import Preprocess
from lgm.recordings.signals import Signals, check_enough_channels


def clean(signals: Signals, preprocess: Preprocess) -> Signals:
    """Leave out the channels, and cut the stretches, that would make a network wrong."""
    flat = flat_channels(signals)
    reasons = dict.fromkeys(flat, "flat")
    check_enough_channels(len(signals.channels) - len(flat), {**signals.dropped, **reasons})
    signals.data[[name in flat for name in signals.channels]] = 0
    signals = cut_repeats(cut_damage(fill_short_gaps(signals), preprocess.max_damage, spare=flat))

    average = signals.reference(preprocess.reference) == "average"
    sample = quiet_sample(signals, average)
    # A fault counts only if it also shows without the loud sources.
    calm = without_loud_sources(sample)
    still_alike = copies(signals.channels, calm, average)
    reasons |= {
        name: why for name, why in copies(signals.channels, sample, average).items() if name in still_alike
    }
    if average:
        still_silent = silent_channels(signals.channels, calm, flat)
        silent = [name for name in silent_channels(signals.channels, sample, flat) if name in still_silent]
        reasons |= dict.fromkeys(silent, "almost flat")
        live = [name for name in signals.channels if name not in reasons]
        signals = replace(
            signals, stated_reference=preprocess.reference_electrode or signals.stated_reference
        )
        if name := reference_electrode(signals, calm, flat + silent, live):
            del reasons[name]
            signals = replace(signals, flat_reference=name)
        elif len(unknown := flat + silent) == 1 and not signals.stated_reference:
            hint = f"If {unknown[0]} is flat because it is the reference, set preprocess.reference_electrode."
            signals = replace(signals, notes=(*signals.notes, hint))
        kept = [name not in reasons for name in signals.channels]
        reasons |= loud_channels(list(compress(signals.channels, kept)), sample[kept])
    kept = [name not in reasons for name in signals.channels]
    faults = scalp_faults(signals, list(compress(signals.channels, kept)), sample[kept], calm[kept])
    if faults.misplaced:
        hint = (
            f"Unlike its neighbours, as a mislabelled or faulty electrode is: {', '.join(faults.misplaced)}."
        )
        signals = replace(signals, notes=(*signals.notes, hint))
    return cut_artefacts_beside_evoked(signals.without(reasons | faults.reasons), preprocess)
