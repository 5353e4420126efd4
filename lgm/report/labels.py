"""What a column or a measure is called in a report."""

from lgm.network.measures import ALL_MEASURES

NAMES = {
    "edges": "single edges",
    "sfreq": "sampling rate (Hz)",
    "n_signals": "signals in the file",
    "high_frequency_power": "power above the EEG bands (dB)",
    "noise_floor": "noise floor (dB)",
    "mains_power": "mains power (dB)",
}


def label(name: str) -> str:
    return ALL_MEASURES[name].noun if name in ALL_MEASURES else NAMES.get(name, name.replace("_", " "))
