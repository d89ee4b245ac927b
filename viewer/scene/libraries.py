"""Panel items for choosing and fetching a library of real mocap."""

from pathlib import Path

from viewer.motion.catalogue import PublicLibrary
from viewer.scene.panel import Control, Fetch, Note, PanelItem
from viewer.scene.settings import Settings
from viewer.storage.files import MEGABYTE


def library_menu(offer: PublicLibrary, title: str, chosen: Path | None) -> list[PanelItem]:
    """For the setting `library`, with the credit while the offer is `chosen`."""
    fetched: dict[Path | None, str] = {offer.folder: title} if offer.is_fetched else {}
    return [
        Control("library", menu=fetched | {None: "Built-in moves"}),
        *[Note(offer.credit)] * (chosen == offer.folder),
    ]


def fetch_button(offer: PublicLibrary, title: str, result: Settings) -> list[PanelItem]:
    """Nothing once it is fetched."""
    label = f"Fetch {title.lower()} ({offer.size / MEGABYTE:.0f} MB)"
    return [] if offer.is_fetched else [Fetch(label, offer.name, result), Note(offer.credit)]
