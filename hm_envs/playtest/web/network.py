"""Where the server listens."""

import errno
import ipaddress
import os
import socket

import psutil

from hm_envs.errors import SettingsError

LOOPBACK = "127.0.0.1"
# Containers, virtual machines and VPNs have private addresses too, but a phone in the room can't reach them.
_VIRTUAL = ("docker", "br-", "veth", "virbr", "vmnet", "vbox", "vmware", "virtualbox", "tun", "utun", "tap", "wg")


def lan_addresses() -> list[str]:
    """This machine's private addresses, the likeliest to be the room's first. Nothing is sent to find them."""
    states = psutil.net_if_stats()
    found = []
    for interface, entries in psutil.net_if_addrs().items():
        for entry in entries:
            if entry.family != socket.AF_INET or (interface in states and not states[interface].isup):
                continue
            address = ipaddress.ip_address(entry.address)
            if address.is_private and not address.is_loopback and not address.is_link_local:
                is_virtual = interface.lower().startswith(_VIRTUAL)
                found.append((is_virtual, not entry.address.startswith("192.168."), entry.address))
    return [address for *_, address in sorted(found)]


def listen(address: str, port: int) -> socket.socket:
    # With the protocol named, asyncio turns off Nagle's delay, which would add 40 ms to every answer.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if os.name != "nt":  # where it would let two servers share a port
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((address, port))
        listener.listen()
    except OSError as error:
        listener.close()
        if error.errno == errno.EADDRINUSE:
            raise SettingsError(f"port {port} is in use: stop what uses it, or choose another with --port") from None
        raise SettingsError(f"can't listen on {address}, port {port}: {error.strerror}") from None
    return listener


def checked_address(text: str) -> str:
    """One address, since links have to name it."""
    try:
        if not ipaddress.IPv4Address(text).is_unspecified:
            return text
    except ValueError:
        pass
    raise SettingsError(f"--address takes one of this computer's addresses, such as 192.168.1.20, not {text!r}")
