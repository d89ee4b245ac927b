"""Drops files on a window as a file manager does, by the XDND protocol."""

from Xlib import X
from Xlib.protocol import event

from tests.support.desktop import until


def drop(display, window_id, files):
    """Offers the files to the window, waits until it asks for them, and sends their URIs."""
    atom, target = display.intern_atom, display.create_resource_object("window", window_id)
    source = display.screen().root.create_window(0, 0, 1, 1, 0, X.CopyFromParent)
    source.set_selection_owner(atom("XdndSelection"), X.CurrentTime)
    for kind, data in (
        ("XdndEnter", [5 << 24, atom("text/uri-list"), 0, 0]),
        ("XdndPosition", [0, 100 << 16 | 100, X.CurrentTime, atom("XdndActionCopy")]),
        ("XdndDrop", [0, X.CurrentTime, 0, 0]),
    ):
        target.send_event(event.ClientMessage(window=target, client_type=atom(kind), data=(32, [source.id, *data])))
    display.flush()

    def selection_requests():
        incoming = (display.next_event() for _ in range(display.pending_events()))
        return [message for message in incoming if message.type == X.SelectionRequest]

    request = until(selection_requests, "the window to ask for the files")[0]
    request.requestor.change_property(
        request.property, request.target, 8, "\r\n".join(file.as_uri() for file in files).encode()
    )
    details = {name: getattr(request, name) for name in ("time", "requestor", "selection", "target", "property")}
    request.requestor.send_event(event.SelectionNotify(**details))
    display.flush()
