"""Which recordings a study fits, and on what channels, segments, length and reference."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from lgm.errors import InputError, listed
from lgm.estimators.convex.estimators import for_controls
from lgm.recordings import Cohort
from lgm.recordings.preprocess import as_list
from lgm.spectra.compute import MIN_SEGMENTS
from lgm.study.common import (
    common_channels,
    common_segment_seconds,
    lacking,
    too_broken,
    too_short,
    unresolved,
)
from lgm.study.duplicates import find_duplicates
from lgm.study.notes import channel_notes, cut_note, file_notes, length_note, reference_notes, segment_note
from lgm.study.order import common_copula
from lgm.study.settings import Settings
from lgm.study.survey import Survey, survey_cohort

EXCLUDED_COLUMNS = ["subject", "recording", "reason"]


@dataclass(frozen=True, eq=False)
class Plan:
    """`surveys` holds the cohort's rows that are still in, and `reasons` those that are out.

    Attributes:
        set_segments: the rows whose epochs or gaps changed the length of everybody's segments.
        no_regions: why the regions that were asked for are not fitted.
        on_excluded: told the table of exclusions each time that it may have grown.
    """

    cohort: Cohort
    settings: Settings
    surveys: Mapping[int, Survey]
    reasons: Mapping[int, str] = field(default_factory=dict)
    channels: tuple[str, ...] = ()
    set_segments: tuple[int, ...] = ()
    no_regions: str | None = None
    on_excluded: Callable[[pd.DataFrame], None] | None = None

    @property
    def segment_seconds(self) -> float:
        return next(iter(self.surveys.values())).segment_seconds

    @property
    def seconds(self) -> float:
        """The length that was asked for, or else that of the shortest recording, in whole segments."""
        seconds = self.settings.seconds or min(survey.seconds for survey in self.surveys.values())
        return int(seconds / self.segment_seconds + 1e-6) * self.segment_seconds

    @property
    def reference(self) -> str:
        """One for all: recordings that share their channels with scalp EEG are scalp EEG."""
        scalp = any(survey.signals.scalp for survey in self.surveys.values())
        return self.settings.preprocess.reference or ("average" if scalp else "recorded")

    def without(self, reasons: Mapping[int, str]) -> "Plan":
        surveys = {row: survey for row, survey in self.surveys.items() if row not in reasons}
        plan = replace(self, surveys=surveys, reasons={**self.reasons, **reasons})
        if self.on_excluded:
            self.on_excluded(plan.excluded_table())
        if not surveys:
            raise InputError(_nothing_left(plan.excluded_table()))
        return plan

    def cut_alike(self) -> "Plan":
        """With one length of segment. It sets the resolution, the blocks and the number of samples."""
        spectrum = self.settings.spectrum
        if spectrum.exact_seconds is None:
            spectrum = replace(spectrum, exact_seconds=common_segment_seconds(self.surveys))
        shortest = min(survey.segment_seconds for survey in self.surveys.values())
        set_by = tuple(
            row
            for row, survey in self.surveys.items()
            if survey.segment_seconds == shortest
            and round(abs(shortest - spectrum.segment_seconds) * survey.outline.sfreq) > 1
            and self.settings.spectrum.exact_seconds is None
        )
        surveys = {row: survey.cut_by(spectrum) for row, survey in self.surveys.items()}
        settings = replace(self.settings, spectrum=spectrum)
        return replace(self, settings=settings, surveys=surveys, set_segments=set_by)

    def under(self, reference: str) -> "Plan":
        """With this reference. As recorded, an electrode that is the reference is flat, and has to go."""
        preprocess = replace(self.settings.preprocess, reference=reference)
        flat = {survey.signals.flat_reference for survey in self.surveys.values()}
        channels = tuple(name for name in self.channels if reference == "average" or name not in flat)
        return replace(self, channels=channels, settings=replace(self.settings, preprocess=preprocess))

    def with_common_regions(self) -> "Plan":
        """With the nodes that the first recording's montage gives, or else without regions."""
        if (regions := self.settings.regions) is None:
            return self
        signals = next(iter(self.surveys.values())).signals
        places = [signals.positions[name] for name in self.channels if name in signals.positions]
        try:
            positions = np.array(places) if len(places) == len(self.channels) else None
            regions = regions.for_montage(self.channels, positions, signals.derived)
        except InputError as error:
            if regions.lead_field:  # whoever brings a head expects its regions
                raise
            return replace(self, settings=replace(self.settings, regions=None), no_regions=str(error))
        return replace(self, settings=replace(self.settings, regions=regions))

    def for_bands(self, names: Iterable[str] | None) -> "Plan":
        """For a check of some bands: through the same filters, and without resampling, regions or a range."""
        bands = {name: self.settings.bands[name] for name in as_list(names) or self.settings.bands}
        estimator = for_controls(self.settings.estimator, len(self.channels))
        settings = replace(self.settings, bands=bands, estimator=estimator, resamples=0, regions=None)
        return replace(self, settings=settings, no_regions=None)

    def excluded_table(self) -> pd.DataFrame:
        table = self.cohort.table
        rows = [(table["subject"][row], table["recording"][row], why) for row, why in self.reasons.items()]
        return pd.DataFrame([*self.cohort.excluded, *rows], columns=EXCLUDED_COLUMNS)

    def notes(self) -> list[str]:
        names, asked = self.cohort.table["recording"], self.settings.spectrum.segment_seconds
        return [
            *self.cohort.notes,
            *length_note(names, self.surveys, self.seconds),
            *file_notes(names, self.surveys),
            *channel_notes(names, self.surveys, self.channels),
            *reference_notes(names, self.surveys, self.channels),
            *cut_note(self.surveys),
            segment_note(self.segment_seconds, asked, [names[row] for row in self.set_segments]),
        ]


def plan_study(
    cohort: Cohort, settings: Settings, on_excluded: Callable[[pd.DataFrame], None] | None = None
) -> Plan:
    """Survey a cohort, and apply the rules for duplicates, length, channels and segments, in that order."""
    surveys, unreadable = survey_cohort(cohort, settings)
    plan = Plan(cohort, settings, surveys, on_excluded=on_excluded).without(unreadable)
    plan = plan.without(unresolved(plan.surveys, settings))
    plan = plan.without(
        find_duplicates(cohort.table, {row: found.fingerprint for row, found in plan.surveys.items()})
    )
    plan = plan.without(too_short(cohort.table, plan.surveys, settings.seconds))
    channels = common_channels(cohort.table, plan.surveys)
    plan = plan.without(lacking(plan.surveys, channels))
    plan = plan.without(too_broken(cohort.table, plan.surveys)).cut_alike()
    if settings.seconds is not None:  # another length of segment can leave more over
        plan = plan.without(too_short(cohort.table, plan.surveys, settings.seconds))
    if plan.seconds < MIN_SEGMENTS * plan.segment_seconds:
        raise InputError(
            f"Too little data: a study needs {MIN_SEGMENTS} segments of {plan.segment_seconds:g} s."
        )
    settings = replace(plan.settings, seconds=plan.seconds)
    plan = replace(plan, channels=channels, settings=settings).under(plan.reference)
    copula = common_copula(cohort, plan.surveys, plan.channels, plan.settings)
    return replace(plan, settings=replace(plan.settings, copula=copula)).with_common_regions()


def plan_like(model: Plan, cohort: Cohort) -> Plan:
    """Another cohort under a plan's settings, less those that name things in the first cohort's files."""
    settings = replace(model.settings, preprocess=model.settings.preprocess.for_other_files())
    surveys, unreadable = survey_cohort(cohort, settings)
    plan = Plan(cohort, settings, surveys, channels=model.channels).without(unreadable).cut_alike()
    plan = plan.without(too_short(cohort.table, plan.surveys, model.seconds))
    return plan.without(lacking(plan.surveys, model.channels))


def _nothing_left(excluded: pd.DataFrame) -> str:
    if len(excluded) == 1:
        return f"{excluded['recording'][0]}: {excluded['reason'][0]}"
    return f"None of the {len(excluded)} recordings can be used. {commonest_reasons(excluded)}"


def commonest_reasons(excluded: pd.DataFrame) -> str:
    """A table of exclusions in a few sentences."""
    by_reason = excluded.groupby("reason", sort=False)["recording"].agg(list)
    commonest = sorted(by_reason.items(), key=lambda item: -len(item[1]))[:3]
    return " ".join(f"{listed(names, 3)}: {reason}" for reason, names in commonest)
