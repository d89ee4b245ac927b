"""Renders the examples that the beat network is fitted on, from Debian's game music and accompaniment styles."""

import argparse
import hashlib
import subprocess
import zlib
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import mido
import numpy as np

from viewer.music.fitting import grooves, performances, productions
from viewer.music.fitting.example import Example

PACKAGES = """
    bb biniax2-data black-box bomberclone-data bugsquish ceferino-data circuslinux-data criticalmass-data cuyo-data
    dodgindiamond2 fb-music-high flobopuyo freedink-data freedroid-data fretsonfire-songs-muldjord
    fretsonfire-songs-sectoid gemdropx gl-117-data gltron gweled heroes-sound-tracks ironseed-data lmms-common
    madbomber-data monsterz-data njam-data open-invaders-data openttd-openmsx pachi-data pekka-kana-2-data
    penguin-command pingus-data planetblupi-music-midi rafkill-data ri-li-data simutrans-data solarwolf
    tecnoballz-data tomatoes-data tuxtype-data vectoroids vodovod vor
"""
MODULES = (".mod", ".xm", ".it", ".s3m")
PERFORMANCES = {"midi": 3, "groove": 2}  # of each source
SECONDS = 36


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the packages and the examples")
    parser.add_argument("--without", type=Path, required=True, help="a table that names the test pieces' sources")
    arguments = parser.parse_args()
    packages, examples = arguments.folder / "packages", arguments.folder / "examples"
    examples.mkdir(parents=True, exist_ok=True)
    for package in PACKAGES.split():
        if not (packages / package).exists():
            packages.mkdir(exist_ok=True)
            subprocess.run(["apt-get", "download", "-qq", package], cwd=packages, check=True)
            subprocess.run(["dpkg", "-x", *packages.glob(f"{package}_*.deb"), packages / package], check=True)
    jobs = [
        (kind, path, examples / f"{kind}-{name}-{take}.npz")
        for kind, path, name in _sources(packages, arguments.without.read_text())
        for take in range(PERFORMANCES.get(kind, 1))
    ]
    with ProcessPoolExecutor() as pool:
        list(pool.map(_render, *zip(*jobs, strict=True)))


def _sources(packages: Path, held_out: str) -> Iterator[tuple[str, Path, str]]:
    """Each one's kind, file and a name. Games share tunes, so a file counts once by its content."""
    found: dict[str, tuple[str, Path]] = {}
    tests = set()
    for path in sorted(path for path in packages.glob("*/**/*") if path.is_file()):
        suffix = path.suffix.lower()
        kind = {".mid": "midi", ".mmp": "project", ".mmpz": "project"}.get(suffix, "module" * (suffix in MODULES))
        if kind:
            kind = "chart" if path.name == "notes.mid" else kind
            name = hashlib.sha256(path.read_bytes()).hexdigest()[:8]
            found[name] = (kind, path)
            if (f"/{path.parent.name}/" if kind == "chart" else f"/{path.name}") in held_out:
                tests.add(name)
    yield from ((kind, path, name) for name, (kind, path) in found.items() if name not in tests)
    yield from (("groove", path, f"{path.parent.name}_{path.stem.replace('-', '')}") for path in grooves.style_files())


def _render(kind: str, source: Path, target: Path) -> None:
    if not target.exists() and (
        example := _example(kind, source, np.random.default_rng(zlib.crc32(target.name.encode())))
    ):
        example.save(target)


def _example(kind: str, source: Path, random: np.random.Generator) -> Example | None:
    if kind in PERFORMANCES:
        try:
            piece = performances.read_midi(source) if kind == "midi" else grooves.make_up(source, random)
        except (OSError, EOFError, mido.KeySignatureError):
            return None
        return performances.perform(piece, SECONDS, random) if piece else None
    players = {"module": productions.play_module, "project": productions.render_project}
    return players.get(kind, productions.mix_charted_song)(source)


if __name__ == "__main__":
    main()
