"""The test avatar's body and clothes."""

from dataclasses import replace

import numpy as np

from tests.support.avatar.rig import FINGERS, SKIRT_PANELS, SPRINGS, TRUNK, finger_bones, skirt_point
from tests.support.avatar.surfaces import Y, both_sides, ellipsoid, grid_surface, smoothstep, tube

ARM = ["leftShoulder", "leftUpperArm", "leftLowerArm", "leftHand"]
LEG = ["leftUpperLeg", "leftLowerLeg", "leftFoot"]
PLEATS = 20


def surfaces():
    return [*_trunk(), *_collar(), *_skirt(), *both_sides([*_arm(), *_hand(), *_leg(), *_shoe()])]


def _vertical_tube(material, sections, x=0.0, **detail):
    """Sections are y, z, half the width and half the depth, from the top down."""
    return tube(material, [(x, *section) for section in sections], **detail)


def _arm_tube(material, sections, **detail):
    """Sections are x, half the height and half the depth, along the left arm."""
    return tube(material, [(x, 1.11, 0, *radii) for x, *radii in sections], **detail)


def _trunk():
    neck = [(1.26, -0.008, 0.032, 0.032), (1.19, -0.008, 0.029, 0.03), (1.15, -0.006, 0.034, 0.034)]
    yield _vertical_tube("skin", [*neck, (1.12, 0, 0.06, 0.045)]).bind_to_chain(["upperChest", "neck", "head"], 0.025)
    blouse = [(1.156, -0.005, 0.03, 0.03), (1.143, -0.003, 0.085, 0.047), (1.11, 0, 0.118, 0.063)]
    blouse += [(1.05, 0.005, 0.111, 0.078), (0.99, 0.006, 0.103, 0.078), (0.93, 0.002, 0.098, 0.074)]
    blouse += [(0.895, 0, 0.099, 0.077), (0.875, 0, 0.082, 0.062)]
    yield _vertical_tube("blouse", blouse, steps=4, around=40).bind_to_chain(TRUNK, 0.045)
    belt = [(0.89, 0, 0.088, 0.066), (0.884, 0, 0.1, 0.079), (0.862, 0, 0.106, 0.085), (0.856, 0, 0.095, 0.074)]
    yield _vertical_tube("teal", belt, steps=2, around=40).bind_to_chain(TRUNK, 0.045)
    seat = [(0.86, 0, 0.085, 0.062), (0.77, 0, 0.112, 0.078), (0.71, 0, 0.1, 0.068), (0.68, 0, 0, 0)]
    yield _vertical_tube("tights", seat, around=24).bind_to("hips")


def _collar():
    """A round collar that parts in front, over a bow."""
    out, angle = np.meshgrid(np.linspace(0, 1, 8), np.linspace(0.1, 2 * np.pi - 0.1, 49), indexing="ij")
    angle = angle + 0.32 * out**2 * np.cos(angle / 2)
    drop = (0.022 + 0.042 * np.cos(angle) ** 2) * out**1.7
    grid = [(0.036 + 0.062 * out) * np.sin(angle), 1.166 - drop, (0.037 + 0.042 * out) * np.cos(angle) - 0.003]
    yield grid_surface("pleats", np.stack(grid, -1)).bind_to("upperChest")
    knot = np.array([0, 1.108, 0.074])
    yield ellipsoid("ribbon", knot, (0.011, 0.012, 0.011), 6).bind_to("upperChest")
    loop = [(0, 0, 0, 0.005, 0.005), (0.03, 0.003, 0.004, 0.018, 0.009), (0.046, 0.004, 0.002, 0, 0)]
    end = [(0, 0, 0, 0.004, 0.004), (0.016, -0.04, 0.012, 0.011, 0.004), (0.022, -0.056, 0.013, 0, 0)]
    bow = [tube("ribbon", np.add(piece, (*knot, 0, 0)), around=12).bind_to("upperChest") for piece in (loop, end)]
    yield from both_sides(bow)


def _skirt():
    angles = np.linspace(0, 2 * np.pi, 6 * PLEATS + 1)
    down = np.linspace(0.04, 1, 14)[:, None]
    fold = 1 + 0.04 * down * np.cos(PLEATS * angles)
    yield _skin_to_skirt(
        grid_surface("pleats", skirt_point(angles, down) * np.stack([fold, np.ones_like(fold), fold], -1))
    )
    lace = _skin_to_skirt(
        grid_surface("lace", skirt_point(angles, np.linspace(0.97, 1.12, 3)[:, None]) * (0.95, 1, 0.95))
    )
    yield replace(lace, uvs=lace.uvs * (3, 1))  # so that the texture repeats


def _skin_to_skirt(part):
    """Skinned to the two nearest of the skirt's springs."""
    x, y, z = part.points.T
    panel = np.arctan2(x / 0.21, z / 0.18) / (2 * np.pi) * SKIRT_PANELS
    free, low = smoothstep(y, 0.86, 0.79), smoothstep(y, 0.77, 0.67)
    weights = {"hips": 1 - free}
    for index in range(SKIRT_PANELS):
        near = np.maximum(1 - np.abs((panel - index + SKIRT_PANELS / 2) % SKIRT_PANELS - SKIRT_PANELS / 2), 0)
        upper, lower, _ = SPRINGS[f"skirt{index}"].bones
        weights |= {upper: near * free * (1 - low), lower: near * free * low}
    return replace(part, weights=weights)


def _arm():
    puff = [(0.075, 0, 0), (0.1, 0.034, 0.042), (0.15, 0.043, 0.049), (0.205, 0.045, 0.047), (0.235, 0.033, 0.034)]
    yield _arm_tube("cotton", puff, steps=4, around=24).bind_to_chain(ARM, 0.035)
    cuff = [(0.228, 0.028, 0.029), (0.232, 0.037, 0.038), (0.248, 0.036, 0.037), (0.252, 0.026, 0.027)]
    yield _arm_tube("teal", cuff, steps=2, around=24).bind_to_chain(ARM, 0.035)
    arm = [(0.22, 0.03, 0.031), (0.29, 0.027, 0.028), (0.325, 0.025, 0.026), (0.37, 0.027, 0.029)]
    arm += [(0.46, 0.019, 0.023), (0.51, 0.015, 0.02), (0.54, 0.015, 0.032), (0.578, 0.012, 0.036), (0.594, 0, 0.024)]
    yield _arm_tube("skin", arm, steps=4, around=20).bind_to_chain(ARM, 0.028)


def _hand():
    for finger, (knuckle, direction) in FINGERS.items():
        girth = {"Thumb": 0.0105, "Little": 0.0076}.get(finger, 0.0086)
        shape = [(-0.2, 0), (0, 1.1), (0.42, 1), (0.72, 0.94), (0.9, 0.86), (1, 0)]
        sections = [
            (*np.add(knuckle, np.multiply(direction, fraction)), girth * size, girth * size) for fraction, size in shape
        ]
        yield tube("skin", sections, front=Y, around=10).bind_to_chain(
            ["leftHand", *finger_bones("left", finger)], 0.007
        )


def _leg():
    leg = [(0.8, 0, 0, 0), (0.74, 0, 0.055, 0.062), (0.64, 0.002, 0.056, 0.06), (0.48, 0.004, 0.041, 0.044)]
    leg += [(0.42, 0.005, 0.037, 0.04), (0.33, -0.004, 0.041, 0.045), (0.2, -0.008, 0.029, 0.031)]
    part = _vertical_tube("tights", [*leg, (0.08, -0.01, 0.024, 0.027)], 0.064, steps=5, around=24).bind_to_chain(
        LEG, 0.04
    )
    yield part.blend_towards("hips", smoothstep(part.points[:, 1], 0.7, 0.8))
    sock = [(0.2, -0.008, 0.027, 0.029), (0.192, -0.008, 0.038, 0.04), (0.165, -0.009, 0.037, 0.039)]
    yield _vertical_tube("cotton", [*sock, (0.155, -0.009, 0.03, 0.032)], 0.064, around=20).bind_to_chain(LEG, 0.04)


def _shoe():
    shaft = [(0.165, -0.009, 0.032, 0.034), (0.11, -0.007, 0.034, 0.04), (0.05, 0, 0.037, 0.052)]
    yield _vertical_tube("ribbon", shaft, 0.064, around=20).bind_to_chain(LEG[1:], 0.03)
    upper = [(0.04, -0.06, 0, 0), (0.045, -0.04, 0.034, 0.034), (0.05, 0.02, 0.041, 0.044)]
    upper += [(0.038, 0.08, 0.045, 0.03), (0.034, 0.122, 0.037, 0.025), (0.03, 0.148, 0, 0)]
    sole = [(-0.066, 0), (-0.045, 0.04), (0.02, 0.046), (0.08, 0.052), (0.128, 0.042), (0.154, 0)]
    sole = [(0.018, z, width, 0.024 * (width > 0)) for z, width in sole]
    for material, sections in (("ribbon", upper), ("cotton", sole)):
        part = tube(material, [(0.064, *section) for section in sections], front=Y, around=20).bind_to("leftFoot")
        part.points[:, 1] = np.maximum(part.points[:, 1], 0)
        yield part.blend_towards("leftToes", smoothstep(part.points[:, 2], 0.06, 0.11))
    for y, z in ((0.094, 0.038), (0.081, 0.058)):
        lace = [
            (0.064 + x, y - 9 * x * x, z, size, size)
            for x, size in ((-0.024, 0), (-0.018, 0.004), (0.018, 0.004), (0.024, 0))
        ]
        yield tube("cotton", lace, steps=2, around=8).bind_to("leftFoot")
