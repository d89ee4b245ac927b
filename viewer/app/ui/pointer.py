"""The pointer over the picture: it moves the camera, or sends the scene clicks, drags and strokes."""

import math
from dataclasses import replace

from imgui_bundle import ImVec2, imgui

from viewer.app.host import SceneHost
from viewer.app.ui.layout import Area
from viewer.app.ui.widgets import NO_SCROLLING, docked_panel
from viewer.scene.camera import Camera, Ray
from viewer.scene.events import Click, Drag

ORBIT_PER_POINT = 0.006  # radians for each point of a drag
ZOOM_PER_NOTCH = 1.12  # a factor for each notch of the wheel
DRAG_THRESHOLD = 4  # points that the pointer may move in a click


def is_dragged(button: int, distance: float = DRAG_THRESHOLD) -> bool:
    """Whether a button is held or just released that far from its press. ImGui's own test misses a quick drag."""
    return math.hypot(*imgui.get_mouse_drag_delta(button, 0)) > distance


def handle_pointer(area: Area, host: SceneHost, scene_camera: Camera) -> None:
    """Handles this frame's pointer input over the picture in `area`.

    A left drag is a `Drag` if the scene grabs it, a `Stroke` if the scene takes those, and otherwise orbits. Any other
    drag, or one with Shift, pans. The wheel zooms.
    """
    if area.width < 1 or area.height < 1:
        return
    io, aspect = imgui.get_io(), area.width / area.height
    x, y = (io.mouse_pos.x - area.x) / area.width, (io.mouse_pos.y - area.y) / area.height

    def pointer_ray() -> Ray:
        return host.camera.apply(scene_camera).ray(x, y, aspect)

    with docked_panel("picture", area, NO_SCROLLING, (0, 0)):
        imgui.invisible_button("picture", ImVec2(area.width, area.height), imgui.ButtonFlags_.mouse_button_mask_)
        is_active, is_new_press, delta = imgui.is_item_active(), imgui.is_item_activated(), io.mouse_delta
        is_dragging = is_active and any(imgui.is_mouse_dragging(button, DRAG_THRESHOLD) for button in range(3))
        is_left_held = is_active and imgui.is_mouse_down(0) and not io.key_shift
        is_stroking = is_left_held and host.scene is not None and host.scene.takes_strokes
        scene = host.preview or host.scene
        if is_left_held and is_new_press and scene and scene.grabs(ray := pointer_ray(), host.transport.time):
            host.drag = Drag(ray, ray, host.transport.time)
        if host.drag:
            host.drag = replace(host.drag, end=pointer_ray()) if is_dragging else host.drag
        elif is_stroking:
            host.extend_stroke(pointer_ray(), is_new_press)
        elif is_dragging and is_left_held:
            host.camera = host.camera.rotate_by(scene_camera, -ORBIT_PER_POINT * delta.x, ORBIT_PER_POINT * delta.y)
        elif is_dragging:
            host.camera = host.camera.pan_by(scene_camera, delta.x / area.height, -delta.y / area.height, aspect)
        if imgui.is_item_hovered() and io.mouse_wheel:
            host.camera = host.camera.zoom_by(ZOOM_PER_NOTCH**io.mouse_wheel)
        is_released = imgui.is_item_deactivated() and imgui.is_mouse_released(0)
        is_click = is_released and not any(imgui.get_mouse_drag_delta(0, DRAG_THRESHOLD))
    if not is_stroking:
        host.end_stroke()
    if host.drag and not imgui.is_mouse_down(0):
        host.end_drag()
    elif is_click:
        host.send_event(Click(pointer_ray(), (x, y)))
