"""The user's edits to a dance, each as the settings that result."""

from dataclasses import replace

from scenes.dancer.dance import Dance, phrase_at
from scenes.dancer.settings import DancerSettings


def pinned_phrases(settings: DancerSettings, dance: Dance) -> list[int]:
    """The phrase of each pin."""
    return [phrase_at(dance.phrases, step.time + 0.05) for step in settings.pinned_steps()]


def with_pin_toggled(settings: DancerSettings, dance: Dance, phrase: int) -> DancerSettings:
    if (freed := _unpinned(settings, dance, phrase)) != settings:
        return freed
    return replace(settings, pins=(*settings.pins, *map(str, dance.steps[phrase])))


def rerolled(settings: DancerSettings, dance: Dance, phrase: int) -> DancerSettings:
    middle = round(max(float(dance.phrases[phrase].times[[0, -1]].mean()), 0), 2)
    return replace(_unpinned(settings, dance, phrase), rerolls=(*settings.rerolls, middle))


def reseeded(settings: DancerSettings) -> DancerSettings:
    """Another dance, but for what is pinned."""
    return replace(settings.reseeded(), rerolls=())


def _unpinned(settings: DancerSettings, dance: Dance, phrase: int) -> DancerSettings:
    others = (line for line, own in zip(settings.pins, pinned_phrases(settings, dance), strict=True) if own != phrase)
    return replace(settings, pins=tuple(others))
