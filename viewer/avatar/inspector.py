"""The avatar's part of the panel, where its bone map is corrected."""

from collections.abc import Sized
from dataclasses import replace

from viewer.avatar.corrections import Corrections, forget_corrections, keep_corrections, parse_corrections
from viewer.avatar.costume import Costume
from viewer.avatar.settings import AvatarSettings
from viewer.motion.humanoid import BONE
from viewer.scene.panel import Button, Choice, Control, Deed, Note, PanelItem, Section

NO_NODE = "(none)"


def avatar_section(settings: AvatarSettings, costume: Costume | None, kept: Corrections) -> Section:
    if costume is None:
        return Section("Avatar", [Control("avatar")])
    avatar, names = costume.avatar, costume.avatar.skeleton.names
    counts: dict[str, Sized] = {
        "triangles": avatar.mesh.triangles,
        "bones": costume.bones,
        "morphs": avatar.targets,
        "springs": avatar.springs.joints,
    }
    items: list[PanelItem] = [Control("avatar"), *[Note(avatar.credit[:160])] * bool(avatar.credit)]
    items.append(Note(", ".join(f"{len(things):,} {name}" for name, things in counts.items() if len(things)) + "."))
    if costume.lacking:
        items.append(Note(f"{costume.lacking}, so a person's motion cannot move it. Choose them here."))
    nodes = {bone: names[costume.bones[bone]] if bone in costume.bones else NO_NODE for bone in BONE}
    items.append(Control("bone", menu={"": "none"} | {bone: f"{bone}: {node}" for bone, node in nodes.items()}))
    corrections = parse_corrections(settings.bones)
    if settings.bone in BONE:
        others = tuple(f"{bone}={node}" for bone, node in corrections.items() if bone != settings.bone)
        choices = {
            name or NO_NODE: replace(settings, bones=(*others, f"{settings.bone}={name}")) for name in ("", *names)
        }
        items.append(Choice("Its node", nodes[settings.bone], choices))

    def keep() -> AvatarSettings:
        keep_corrections(avatar, corrections)
        return replace(settings, bones=(), bone="")

    def forget() -> AvatarSettings:
        forget_corrections(avatar)
        return replace(settings, bone="")

    if corrections:
        items.append(Deed("Keep for this avatar", keep))
        items.append(Button("Drop the corrections", replace(settings, bones=())))
    elif kept:
        items.append(Note(f"Kept for this avatar: {', '.join(kept)}."))
    if kept and settings.bone and not corrections:
        items.append(Deed("Forget kept corrections", forget))
    return Section("Avatar", items)
