"""Renders the picker's pictures of the built-in scenes, and the kiosk's from them, into assets/thumbnails.

    python -m tools.make_thumbnails [SCENE...]

Run it when a scene's look has changed. With no names it renders them all.
"""

import sys

from PIL import Image

from scenes import SCENES
from viewer.app.setup import Setup
from viewer.app.thumbnails import HEIGHT, SHIPPED, WIDTH, render_thumbnail
from viewer.app.ui.picker import KIOSK
from viewer.progress import no_progress

KIOSK_SCENES = ("dancer", "jellyfish", "guitar", "crowd")  # a quarter of its picture each


def save(picture: Image.Image, name: str) -> None:
    picture.save(SHIPPED / f"{name}.jpg", quality=85, optimize=True)


def kiosk_thumbnail() -> Image.Image:
    picture = Image.new("RGB", (WIDTH, HEIGHT))
    for index, name in enumerate(KIOSK_SCENES):
        with Image.open(SHIPPED / f"{name}.jpg") as quarter:
            picture.paste(quarter.reduce(2), (index % 2 * WIDTH // 2, index // 2 * HEIGHT // 2))
    return picture


def main(names: list[str]) -> None:
    scenes = {scene.name: scene for scene in SCENES}
    # Cached results depend on the assets, so nothing is saved until all are rendered.
    pictures = {name: render_thumbnail(Setup.default(scenes[name]), no_progress, "high") for name in names or scenes}
    for name, picture in pictures.items():
        save(picture, name)
    save(kiosk_thumbnail(), KIOSK)


if __name__ == "__main__":
    main(sys.argv[1:])
