"""Which recordings a study fits, and on what channels, length and reference."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import pandas as pd

from lgm.errors import InputError
from lgm.recordings import Cohort
from lgm.study.common import common_channels, lacking, listed, too_short
from lgm.study.duplicates import find_duplicates
from lgm.study.notes import channel_notes, cut_note, length_note, reference_notes
from lgm.study.settings import Settings
from lgm.study.survey import Survey, survey_cohort


@dataclass(frozen=True, eq=False)
class Plan:
    """`surveys` holds the cohort's rows that are still in, and `reasons` those that are out."""

    cohort: Cohort
    settings: Settings
    surveys: Mapping[int, Survey]
    reasons: Mapping[int, str] = field(default_factory=dict)
    channels: tuple[str, ...] = ()

    @property
    def seconds(self) -> float:
        return self.settings.seconds or min(survey.seconds for survey in self.surveys.values())

    @property
    def reference(self) -> str:
        """One for all: recordings that share their channels with scalp EEG are scalp EEG."""
        scalp = any(survey.signals.scalp for survey in self.surveys.values())
        return self.settings.preprocess.reference or ("average" if scalp else "recorded")

    def without(self, reasons: Mapping[int, str]) -> "Plan":
        surveys = {row: survey for row, survey in self.surveys.items() if row not in reasons}
        plan = replace(self, surveys=surveys, reasons={**self.reasons, **reasons})
        if not surveys:
            raise InputError(_nothing_left(plan.excluded_table()))
        return plan

    def under(self, reference: str) -> "Plan":
        """With this reference. As recorded, an electrode that is the reference is flat, and has to go."""
        preprocess = replace(self.settings.preprocess, reference=reference)
        flat = {survey.signals.flat_reference for survey in self.surveys.values()}
        channels = tuple(name for name in self.channels if reference == "average" or name not in flat)
        return replace(self, channels=channels, settings=replace(self.settings, preprocess=preprocess))

    def for_bands(self, names: Iterable[str] | None) -> "Plan":
        """For a check of some bands: through the same filters, and without resampling."""
        bands = {name: self.settings.bands[name] for name in names or self.settings.bands}
        return replace(self, settings=replace(self.settings, bands=bands, resamples=0))

    def excluded_table(self) -> pd.DataFrame:
        table = self.cohort.table
        rows = [(table["subject"][row], table["recording"][row], why) for row, why in self.reasons.items()]
        return pd.DataFrame([*self.cohort.excluded, *rows], columns=["subject", "recording", "reason"])

    def notes(self) -> list[str]:
        names = self.cohort.table["recording"]
        return [
            *self.cohort.notes,
            *length_note(names, self.surveys, self.seconds),
            *channel_notes(names, self.surveys, self.channels),
            *reference_notes(names, self.surveys, self.channels),
            *cut_note(self.surveys),
        ]


def plan_study(cohort: Cohort, settings: Settings) -> Plan:
    """Survey a cohort, and apply the rules for duplicates, length and channels, in that order."""
    surveys, unreadable = survey_cohort(cohort, settings)
    plan = Plan(cohort, settings, surveys).without(unreadable)
    plan = plan.without(
        find_duplicates(cohort.table, {row: found.fingerprint for row, found in surveys.items()})
    )
    plan = plan.without(too_short(cohort.table, plan.surveys, settings.seconds))
    channels = common_channels(cohort.table, plan.surveys)
    plan = plan.without(lacking(plan.surveys, channels))
    return replace(plan, channels=channels, settings=replace(settings, seconds=plan.seconds)).under(
        plan.reference
    )


def plan_like(model: Plan, cohort: Cohort) -> Plan:
    """Another cohort under a plan's settings, less those that name things in the first cohort's files."""
    preprocess = replace(model.settings.preprocess, picks=None, channels=None, rename=None, annotation=None)
    settings = replace(model.settings, preprocess=preprocess)
    surveys, unreadable = survey_cohort(cohort, settings)
    plan = Plan(cohort, settings, surveys, channels=model.channels).without(unreadable)
    plan = plan.without(too_short(cohort.table, plan.surveys, model.seconds))
    return plan.without(lacking(plan.surveys, model.channels))


def _nothing_left(excluded: pd.DataFrame) -> str:
    if len(excluded) == 1:
        return f"{excluded['recording'][0]}: {excluded['reason'][0]}"
    by_reason = excluded.groupby("reason", sort=False)["recording"].agg(list)
    commonest = sorted(by_reason.items(), key=lambda item: -len(item[1]))[:3]
    causes = " ".join(f"{listed(names, 3)}: {reason}" for reason, names in commonest)
    return f"None of the {len(excluded)} recordings can be used. {causes}"
