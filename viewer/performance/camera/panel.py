"""The camera's lane of the timeline, and its items in the panel."""

from dataclasses import replace
from functools import partial

import numpy as np

from viewer.performance.camera import editing
from viewer.performance.camera.director import Film
from viewer.performance.camera.shots import CLOSE, FULL, MEDIUM, SIZES, TERMS, WIDE, Shot
from viewer.scene.frame import SRGBA
from viewer.scene.panel import Button, Choice, Lane, Menu, Note, PanelItem, ViewButton

SIZE_COLOURS: dict[str, SRGBA] = {
    WIDE: (0.13, 0.24, 0.42, 1),
    FULL: (0.12, 0.36, 0.44, 1),
    MEDIUM: (0.33, 0.27, 0.55, 1),
    CLOSE: (0.55, 0.22, 0.42, 1),
}
EDITED_COLOUR: SRGBA = (0.78, 0.42, 0.08, 0.85)
KEY_COLOUR: SRGBA = (1, 0.95, 0.8, 1)
KEY_WIDTH = 0.08  # seconds


def shot_lane(film: Film) -> Lane | None:
    """The lane of shots, or None if the film is one steady shot or a track."""
    if film.track or not film.settings.cuts:
        return None
    segments = film.segments
    spans, sizes = np.array([(it.start, it.end) for it in segments]), np.array([it.shot.size for it in segments])
    layers = [(spans[sizes == size], colour) for size, colour in SIZE_COLOURS.items()]
    layers.append((spans[[it.edit is not None for it in segments]], EDITED_COLOUR))
    keys = [key.time for it in segments for key in it.shot.keys if it.start - KEY_WIDTH <= key.time <= it.end]
    layers.append((np.add.outer(keys, [-KEY_WIDTH / 2, KEY_WIDTH / 2]), KEY_COLOUR))
    return Lane(
        "Shots",
        layers,
        "Click a shot to change it, or drag a cut. Orange shots are your own.",
        captions=[(it.start, it.end, caption(it.shot)) for it in segments],
        handles=spans[1:, 0].tolist(),
        move=partial(editing.with_cut_moved, film),
        menu=partial(_shot_menu, film),
    )


def camera_items(film: Film, time: float) -> list[PanelItem]:
    """The controls for the shot at a song time. They stay the same until `film.index_at` changes."""
    if film.track:
        return [Note(f"The track lasts {film.track.times[-1]:.1f} s. It takes the place of all the shots.")]
    if not film.settings.cuts:
        return [Note("One steady shot holds everyone. Edited shots and keyed views show only with the director.")]
    shot = editing.shot_at(film, time)
    key_help = "Drag the picture to the view that you want, then key it. The camera moves between a shot's keys."
    sizes = {size: partial(editing.with_size, film, time, size) for size in SIZES}
    items: list[PanelItem] = [ViewButton("Key this view", partial(editing.with_key, film), key_help)]
    items.append(Choice("Shot", "keyed" if shot.keys else shot.size, sizes))
    if not shot.keys:
        items += [_term_choice(film, shot, field) for field in ("angle", "side", "move")]
        if len(film.director.performers) > 1:
            items.append(_subject_choice(film, shot))
    if film.segments[film.index_at(time)].edit is not None:
        items.append(Button("Reset this shot", editing.without_edit(film, time)))
    if film.settings.shots:
        items.append(Button("Reset all shots", replace(film.settings, shots=())))
    return items


def caption(shot: Shot) -> str:
    """A shot in a few words, with its size first and without the terms that go unsaid."""
    if shot.keys:
        return f"{len(shot.keys)} keys" if len(shot.keys) > 1 else "1 key"
    size = shot.size.capitalize() + ("" if shot.subject is None else f" on {shot.subject + 1}")
    terms = [word for word in (shot.angle, shot.side, shot.move) if word not in ("level", "front", "static")]
    return ", ".join([size, *terms]).replace("-", " ")


def _shot_menu(film: Film, time: float) -> Menu:
    shot, index = editing.shot_at(film, time), film.index_at(time)
    menu = {f"{size.capitalize()} shot": partial(editing.with_size, film, time, size) for size in SIZES}
    for size in SIZES:
        menu[f"{size.capitalize()} for the phrase"] = partial(editing.with_phrase_shot, film, time, size)
    if editing.nearest_beat(film, time, shot.start, shot.end) is not None:
        menu["Split here"] = partial(editing.with_split, film, time)
    if index + 1 < len(film.segments):
        menu["Merge with the next"] = partial(editing.with_merge, film, time)
    if shot.keys:
        menu["Delete the nearest key"] = partial(editing.without_key, film, time)
    if film.segments[index].edit is not None:
        menu["Reset this shot"] = partial(editing.without_edit, film, time)
    return menu


def _term_choice(film: Film, shot: Shot, field: str) -> Choice:
    shots = {word.replace("-", " "): shot.with_term(field, word) for word in TERMS[field]}
    results = {label: partial(editing.with_shots, film, each) for label, each in shots.items()}
    return Choice(field.capitalize(), getattr(shot, field).replace("-", " "), results)


def _subject_choice(film: Film, shot: Shot) -> Choice:
    names = {None: "everyone"} | {index: f"performer {index + 1}" for index in range(len(film.director.performers))}
    results = {name: partial(editing.with_shots, film, replace(shot, subject=it)) for it, name in names.items()}
    return Choice("Subject", names.get(shot.subject, names[0]), results)
