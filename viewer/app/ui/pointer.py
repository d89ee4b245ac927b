"""The pointer over the picture: orbit, pan, zoom, pick, drag and perform."""

from dataclasses import replace

from imgui_bundle import ImVec2, imgui

from viewer.app.stage import Stage
from viewer.app.ui.layout import Area
from viewer.app.ui.widgets import docked
from viewer.scene.camera import Camera, Ray
from viewer.scene.protocol import Click, Drag

TURN = 0.006  # radians for each point of a drag
ZOOM = 1.12  # for each notch of the wheel
CLICK_SLACK = 4  # points


def follow_pointer(area: Area, stage: Stage, shot: Camera) -> None:
    """`shot` is the scene's own camera."""
    if area.width < 1 or area.height < 1:
        return
    io, aspect, flags = imgui.get_io(), area.width / area.height, imgui.WindowFlags_

    x, y = (io.mouse_pos.x - area.x) / area.width, (io.mouse_pos.y - area.y) / area.height

    def pointed() -> Ray:
        return stage.camera.apply(shot).ray(x, y, aspect)

    with docked("stage", area, flags.no_scrollbar | flags.no_scroll_with_mouse, (0, 0)):
        imgui.invisible_button("stage", ImVec2(area.width, area.height), imgui.ButtonFlags_.mouse_button_mask_)
        is_dragged = imgui.is_item_active() and any(imgui.is_mouse_dragging(button, CLICK_SLACK) for button in range(3))
        move = io.mouse_delta
        is_held = imgui.is_item_active() and imgui.is_mouse_down(0) and not io.key_shift
        is_stroking = is_held and stage.scene is not None and stage.scene.takes_strokes
        scene = stage.preview or stage.scene
        if is_held and imgui.is_item_activated() and scene and scene.grabs(ray := pointed(), stage.transport.time):
            stage.drag = Drag(ray, ray, stage.transport.time)
        if stage.drag:
            stage.drag = replace(stage.drag, end=pointed()) if is_dragged else stage.drag
        elif is_stroking:
            stage.extend_stroke(pointed(), is_new=imgui.is_item_activated())
        elif is_dragged and is_held:
            stage.camera = stage.camera.turned(shot, -TURN * move.x, TURN * move.y)
        elif is_dragged:
            stage.camera = stage.camera.panned(shot, move.x / area.height, -move.y / area.height, aspect)
        if imgui.is_item_hovered() and io.mouse_wheel:
            stage.camera = stage.camera.zoomed(ZOOM**io.mouse_wheel)
        is_click = (
            imgui.is_item_deactivated()
            and imgui.is_mouse_released(0)
            and not any(imgui.get_mouse_drag_delta(0, CLICK_SLACK))
        )
    if not is_stroking:
        stage.end_stroke()
    if stage.drag and not imgui.is_mouse_down(0):
        stage.end_drag()
    elif is_click:
        stage.send(Click(pointed(), (x, y)))
