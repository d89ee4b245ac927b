"""The panels' colours, in sRGB with alpha, and their spacing."""

from imgui_bundle import ImVec2, ImVec4, imgui, implot

from viewer.scene.frame import SRGBA

BACKDROP: SRGBA = (0.075, 0.09, 0.125, 1)  # in place of a scene
PANEL: SRGBA = (0.055, 0.066, 0.09, 1)
SUNKEN: SRGBA = (0.035, 0.043, 0.06, 1)  # behind plots and the timeline
RAISED: SRGBA = (0.105, 0.125, 0.168, 1)  # buttons and fields
MENU: SRGBA = (0.13, 0.155, 0.21, 1)  # stands out from the fields that it covers
HOVERED: SRGBA = (0.15, 0.18, 0.24, 1)
PRESSED: SRGBA = (0.195, 0.235, 0.31, 1)
FILLED: SRGBA = (0.36, 0.28, 0.18, 1)  # of a slider, behind its number
TEXT: SRGBA = (0.89, 0.91, 0.95, 1)
MUTED: SRGBA = (0.56, 0.62, 0.71, 1)  # secondary text
ACCENT: SRGBA = (1, 0.7, 0.3, 1)
COOL_ACCENT: SRGBA = (0.36, 0.68, 0.92, 1)
CLEAR: SRGBA = (0, 0, 0, 0)
FONT_SIZE = 15

_STYLE_SLOTS = {  # the members of `imgui.Col_` that take each colour
    TEXT: "text input_text_cursor",
    MUTED: "text_disabled",
    PANEL: "window_bg",
    CLEAR: "child_bg scrollbar_bg",
    MENU: "popup_bg",
    RAISED: "frame_bg button checkbox_selected_bg",
    HOVERED: "frame_bg_hovered button_hovered scrollbar_grab",
    PRESSED: "frame_bg_active button_active header header_hovered header_active separator border "
    "scrollbar_grab_hovered scrollbar_grab_active",
    ACCENT: "nav_cursor check_mark plot_histogram",
    (0.62, 0.45, 0.22, 1): "text_selected_bg",
    (0.02, 0.025, 0.04, 0.6): "modal_window_dim_bg",
}
_PLOT_SLOTS = {CLEAR: "frame_bg legend_bg legend_border", SUNKEN: "plot_bg", MUTED: "axis_text"}  # of `implot.Col_`


def with_alpha(colour: SRGBA, alpha: float) -> SRGBA:
    return colour[0], colour[1], colour[2], alpha


def apply_theme() -> None:
    """Styles the current ImGui context, and makes an ImPlot context to match."""
    style = imgui.get_style()
    style.font_size_base = FONT_SIZE
    style.window_padding, style.frame_padding, style.item_spacing = ImVec2(16, 14), ImVec2(9, 5), ImVec2(8, 6)
    style.window_border_size, style.scrollbar_size, style.grab_min_size = 0, 9, 8
    style.frame_rounding = style.grab_rounding = style.popup_rounding = style.child_rounding = 5
    for colour, slots in _STYLE_SLOTS.items():
        for slot in slots.split():
            style.set_color_(getattr(imgui.Col_, slot), ImVec4(*colour))

    implot.create_context()
    plot_style = implot.get_style()
    plot_style.plot_padding, plot_style.legend_padding, plot_style.plot_border_size = ImVec2(0, 4), ImVec2(2, 2), 0
    for colour, slots in _PLOT_SLOTS.items():
        for slot in slots.split():
            plot_style.set_color_(getattr(implot.Col_, slot), ImVec4(*colour))
