"""The settings of scenes that follow live mocap, or send their own figure out as VMC."""

from dataclasses import dataclass, replace
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Literal, TypeVar

from viewer.errors import UserError, quote
from viewer.scene.settings import Settings, option

PORTS = {"vmc": 39539, "mocopi": 12351}
LOOPBACK = "127.0.0.1"

Host = IPv4Address | IPv6Address
SettingsT = TypeVar("SettingsT", bound=Settings)


@dataclass(frozen=True)
class Address:
    """An IP address and a port."""

    host: Host
    port: int

    @classmethod
    def parse(cls, text: str, usual_port: int) -> "Address":
        """Reads "HOST:PORT", either part of which may be left out. It looks up no name, as that could stall a frame."""
        text = text.strip()
        host, colon, port = text.rpartition(":")
        if not (colon or text.isdecimal()) or (":" in host and not host.endswith("]")):
            host, port = text, ""
        try:
            if 0 < (number := int(port or usual_port)) < 65536:
                return cls(parse_host(host or LOOPBACK), number)
        except (ValueError, UserError):
            pass
        raise UserError(f"{quote(text)} is no address. Write numbers and a port, such as {LOOPBACK}:{usual_port}.")

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if self.host.version == 6 else f"{self.host}:{self.port}"

    def reaches(self, listener: "Address", own_hosts: tuple[Host, ...] = ()) -> bool:
        """Whether what is sent here arrives at `listener`."""
        is_own = self.host.is_loopback or self.host in own_hosts
        is_same = self.host == listener.host or self.host.is_unspecified or (is_own and listener.host.is_unspecified)
        return is_same and self.port == listener.port


def parse_host(text: str) -> Host:
    """Reads an IP address, or "localhost"."""
    try:
        return ip_address(LOOPBACK if text.strip().lower() == "localhost" else text.strip(" []"))
    except ValueError:
        raise UserError(f"{quote(text)} is no address. Write its numbers, such as 192.168.1.20.") from None


@dataclass(frozen=True)
class SendingSettings(Settings):
    """The settings of a scene that can send its lead actor out as VMC."""

    send: str = option("", "send the figure as VMC to this address", label="Send VMC to", metavar="HOST:PORT")

    def __post_init__(self) -> None:
        super().__post_init__()
        if (target := self.send_address()) and isinstance(self, LiveSettings):
            self.check_not_own(target)

    def send_address(self) -> Address | None:
        return Address.parse(self.send, PORTS["vmc"]) if self.send.strip() else None


@dataclass(frozen=True)
class LiveSettings(Settings):
    """The settings of a scene that can follow live mocap."""

    live: Literal["off", "vmc", "mocopi"] = option("off", "follow a live stream of that kind", rebuilds=True)
    listen: str = option(
        "", "where to listen; by default this computer only, and 0.0.0.0 is the whole network", metavar="HOST:PORT"
    )
    accept_from: str = option("", "ignore every sender but the one at this address", label="Only from", metavar="HOST")
    mirror: bool = option(False, "show the performer as a mirror would")
    latency: float = option(0.0, "how late the tracker is; takes are moved earlier by this", limits=(0, 1), unit="s")
    count_in: int = option(4, "beats before a recording starts", label="Count-in", limits=(0, 16))

    def __post_init__(self) -> None:
        super().__post_init__()
        self.listen_address()
        self.only_sender()

    def listen_address(self) -> Address | None:
        """Where to listen, or None if live mocap is off."""
        address = Address.parse(self.listen, PORTS.get(self.live, PORTS["vmc"]))
        return None if self.live == "off" else address

    def listen_port(self) -> str:
        """The value of `listen` with no host: ":PORT", or nothing for the protocol's usual port."""
        listener = self.listen_address()
        return f":{listener.port}" if listener and listener.port != PORTS[self.live] else ""

    def only_sender(self) -> Host | None:
        """The one host whose packets are accepted, or None for any."""
        return parse_host(self.accept_from) if self.accept_from.strip() else None

    def check_not_own(self, target: Address, own_hosts: tuple[Host, ...] = ()) -> None:
        """Refuses to send to where Beatstage itself listens."""
        if (listener := self.listen_address()) and target.reaches(listener, own_hosts):
            raise UserError(f"{target} is where Beatstage itself listens. Send to another port, such as 39540.")


@dataclass(frozen=True)
class Stream:
    """One use of the network: listening at an address, or sending to one."""

    direction: Literal["listening", "sending"]
    address: Address

    def __str__(self) -> str:
        if self.direction == "sending":
            return f"sending to {self.address}"
        if self.address.host.is_loopback:
            return f"listening on {self.address}"
        return f"listening to the network on {self.address}"


def streams_of(settings: Settings) -> frozenset[Stream]:
    """The streams that the settings call for. The window opens one only once the user has asked for it."""
    streams = set()
    if isinstance(settings, LiveSettings) and (listener := settings.listen_address()):
        streams.add(Stream("listening", listener))
    if isinstance(settings, SendingSettings) and (target := settings.send_address()):
        streams.add(Stream("sending", target))
    return frozenset(streams)


def without_streams(settings: SettingsT, streams: frozenset[Stream] | None = None) -> SettingsT:
    """The settings with those streams turned off: by default all, as for a show, which opens no port."""
    directions = {stream.direction for stream in (streams_of(settings) if streams is None else streams)}
    changes: dict = {"live": "off"} if "listening" in directions else {}
    changes |= {"send": ""} if "sending" in directions else {}
    return replace(settings, **changes)
